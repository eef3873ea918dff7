"""Batches prompts with their replies, and computes the replies' log-probabilities."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import torch
from torch.nn.utils.rnn import pad_sequence

from recapkit._train.drama.prompts import Prompt

IGNORE_INDEX = -100


def pad_left(rows: Sequence[torch.Tensor], padding: float = 0) -> torch.Tensor:
    return pad_sequence(list(rows), batch_first=True, padding_value=padding, padding_side="left")


def model_inputs(
    prompts: Sequence[Prompt], replies: Sequence[Sequence[int]], pad_id: int, device: torch.device
) -> dict[str, torch.Tensor]:
    def append_reply(name: str, prompt: Prompt, reply: Sequence[int]) -> torch.Tensor:
        # Any other per-token input is a token type id, where 0 means text.
        values = reply if name == "input_ids" else [int(name == "attention_mask")] * len(reply)
        return torch.cat([prompt.tokens[name], prompt.tokens[name].new_tensor(values)])

    tokens = {
        name: pad_left([append_reply(name, *pair) for pair in zip(prompts, replies)], pad_id * (name == "input_ids"))
        for name in prompts[0].tokens
    }
    video = {name: torch.cat([prompt.video[name] for prompt in prompts]) for name in prompts[0].video}
    return {name: value.to(device) for name, value in {**tokens, **video}.items()}


def reply_log_probs(
    model: Any, prompts: Sequence[Prompt], replies: Sequence[Sequence[int]], *, pad_id: int, device: torch.device
) -> list[torch.Tensor]:
    """Returns each reply token's log-probability. `model` has TRL's fused head, which scores logits in tiles."""
    inputs = model_inputs(prompts, replies, pad_id, device)
    labels = inputs["input_ids"].clone()
    for row, reply in zip(labels, replies):
        row[: -len(reply)] = IGNORE_INDEX
    log_probs = model(**inputs, labels=labels, fused_lm_head=True).log_probs
    return [row[-len(reply) :] for row, reply in zip(log_probs, replies)]
