"""The decoding loop, on token ids. It evicts each reasoning block from the KV cache once the block is summarised."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from random import Random
from typing import Any

import torch
from torch import Tensor
from transformers import TopKLogitsWarper, TopPLogitsWarper

from recapkit._errors import RecapkitError
from recapkit.memento._attention import memento_attention, model_inputs
from recapkit.memento._cache import EvictingCache
from recapkit.memento._eviction import EvictionRule


@dataclass(frozen=True)
class Sampling:
    stops: Collection[int]
    temperature: float
    top_p: float = 1
    top_k: int = 0


@dataclass
class Rollout:
    """One response as it is generated. It has its own random generator, so it does not depend on its batch."""

    prompt: Sequence[int]
    max_tokens: int
    rule: EvictionRule
    random: Random
    tokens: list[int] = field(default_factory=list)
    logprobs: list[float] = field(default_factory=list)
    evicted: int = 0  # The number of tokens that have left the cache.
    peak: int = 0  # The most tokens that were in the cache at once.

    @property
    def length(self) -> int:
        return len(self.prompt) + len(self.tokens)


def require_static_rope(config: Any) -> None:
    rope = getattr(config.get_text_config(), "rope_parameters", None) or {}
    if rope.get("rope_type") in ("longrope", "dynamic"):
        raise RecapkitError(
            f"This model's positions ({rope['rope_type']}) depend on the length of the whole text, so cached keys "
            "go stale. It can be fine-tuned and served, but not decoded here or trained by RL."
        )


def decode(model: Any, rollouts: Sequence[Rollout], sampling: Sampling, batch_size: int) -> None:
    """Generates each rollout's tokens, in place."""
    require_static_rope(model.config)
    was_training = model.training
    model.eval()
    try:
        with memento_attention(model), torch.no_grad():
            for start in range(0, len(rollouts), batch_size):
                _decode_batch(model, list(rollouts[start : start + batch_size]), sampling)
    finally:
        model.train(was_training)


def _decode_batch(model: Any, active: list[Rollout], sampling: Sampling) -> None:
    device = model.device
    lengths = [len(rollout.prompt) for rollout in active]
    cache = EvictingCache(lengths, device)
    last_tokens = torch.tensor(lengths, device=device).cumsum(0) - 1
    logits = model(**model_inputs([each.prompt for each in active], cache, device), logits_to_keep=last_tokens).logits[
        0
    ]
    while True:
        _append_next_tokens(active, logits.float(), sampling)
        rows = [
            row
            for row, each in enumerate(active)
            if each.tokens[-1] not in sampling.stops and len(each.tokens) < each.max_tokens
        ]
        if not rows:
            return
        if len(rows) < len(active):
            cache.keep_rows(rows)
            active = [active[row] for row in rows]
        tokens = torch.tensor([[each.tokens[-1]] for each in active], device=device)
        positions = torch.tensor([[each.length - 1] for each in active], device=device)
        cache.allocate(positions[:, 0])
        logits = model(input_ids=tokens, position_ids=positions, attender=cache, use_cache=False).logits[:, 0]
        for row, each in enumerate(active):
            if span := each.rule.feed(each.tokens[-1]):
                cache.evict(row, span)
                each.evicted += span.end - span.start


def _append_next_tokens(active: Sequence[Rollout], logits: Tensor, sampling: Sampling) -> None:
    forced = [each.rule.forced for each in active]
    drawn = _sample(logits, [each.random.random() for each in active], sampling).tolist()
    tokens = [token if forced_token is None else forced_token for token, forced_token in zip(drawn, forced)]
    logprobs = logits.log_softmax(1)[range(len(active)), tokens].tolist()
    for each, token, logprob in zip(active, tokens, logprobs):
        each.tokens.append(token)
        each.logprobs.append(logprob)
        each.peak = max(each.peak, each.length - each.evicted)


def _sample(logits: Tensor, draws: list[float], sampling: Sampling) -> Tensor:
    """Applies temperature, top-k and then top-p, in the same order as vLLM and `memento serve`."""
    if sampling.temperature == 0:
        return logits.argmax(1)
    scores = logits / sampling.temperature
    if sampling.top_k > 0:
        scores = TopKLogitsWarper(sampling.top_k)(None, scores)
    if sampling.top_p < 1:
        scores = TopPLogitsWarper(sampling.top_p)(None, scores)
    cdf = scores.softmax(1).cumsum(1)
    # Inverse-CDF sampling. The target is in (0, 1], so a token with probability 0 is never chosen.
    targets = cdf.new_tensor([1 - draw for draw in draws])[:, None] * cdf[:, -1:]
    return torch.searchsorted(cdf, targets).flatten()
