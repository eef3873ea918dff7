"""Compares vLLM's log-probabilities with one pass of Transformers under a dense attention mask."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import torch

from recapkit.memento._eviction import HiddenSpan


@torch.inference_mode()
def largest_gap(model: Any, output: Any, hidden: Sequence[HiddenSpan]) -> float:
    """`output` is vLLM's `RequestOutput`, with the log-probabilities of its response, and perhaps of its prompt."""
    prompt, response = output.prompt_token_ids, output.outputs[0]
    tokens = torch.tensor([*prompt, *response.token_ids])
    mask = torch.full((len(tokens), len(tokens)), -torch.inf, dtype=model.dtype).triu(1)
    for start, end, after in hidden:
        mask[after + 1 :, start:end] = -torch.inf
    logits = model(input_ids=tokens[None], attention_mask=mask[None, None], use_cache=False).logits[0]
    expected = logits.float().log_softmax(1)
    reported = [*(output.prompt_logprobs or [None] * len(prompt)), *response.logprobs]
    gaps = [
        expected[position - 1, token] - each.logprob
        for position, alternatives in enumerate(reported)
        for token, each in (alternatives or {}).items()
    ]
    return float(torch.stack(gaps).abs().max())
