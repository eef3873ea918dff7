from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from random import Random
from typing import Any

from recapkit._errors import RecapkitError
from recapkit.memento._decode import Rollout, Sampling, decode
from recapkit.memento._eviction import Eviction, EvictionRule
from recapkit.memento._model_info import context_length, delimiter_ids, saved_eviction, stop_token_ids

Prompt = str | Sequence[Mapping[str, Any]] | Sequence[int]


@dataclass(frozen=True)
class Response:
    # Includes the tokens that delimit blocks and summaries, but not the end token.
    text: str
    token_ids: list[int]
    # Each token's log-probability, before the temperature is applied.
    logprobs: list[float]
    cut_off: bool
    # The most tokens that were in the cache at once, including the prompt.
    peak_tokens: int


def generate(
    model: Any,
    tokenizer: Any,
    prompts: Sequence[Prompt],
    *,
    eviction: Eviction | None = None,
    max_tokens: int = 30_000,
    temperature: float = 0.6,
    top_p: float = 0.95,
    top_k: int = 20,
    seed: int | None = None,
    batch_size: int = 16,
) -> list[Response]:
    """One response for each prompt, which is a user's message, a list of chat turns, or token ids.

    `eviction` says when summarised reasoning leaves the KV cache, by default as in training. Prompts are never evicted.

    >>> generate(model, tokenizer, ["How many primes are below 100?"])[0].text  # doctest: +SKIP
    """
    if isinstance(prompts, str) or any(isinstance(prompt, Mapping | int) for prompt in prompts):
        raise RecapkitError("`prompts` is a list of prompts. Put a single one in a list.")
    if min(max_tokens, batch_size) < 1 or temperature < 0:
        raise RecapkitError("`max_tokens` and `batch_size` must be 1 or more, and `temperature` 0 or more.")
    settings = eviction or saved_eviction(model.config)
    delimiters = delimiter_ids(tokenizer, required=settings.keep_last_n_blocks >= 0)
    context_tokens = context_length(model.config)
    rollouts = []
    for index, prompt in enumerate(prompts):
        ids = _ids_of(prompt, tokenizer)
        if not 0 < len(ids) < context_tokens:
            raise RecapkitError(f"Prompt {index} has {len(ids):,} tokens. The model takes 1 to {context_tokens - 1:,}.")
        rule = EvictionRule(delimiters, settings, len(ids))
        random = Random(None if seed is None else f"{seed} {index}")
        rollouts.append(Rollout(ids, min(max_tokens, context_tokens - len(ids)), rule, random))
    stops = stop_token_ids(model, tokenizer)
    decode(model, rollouts, Sampling(stops, temperature, top_p, top_k), batch_size)
    return [
        Response(
            text=tokenizer.decode([token for token in each.tokens if token not in stops]),
            token_ids=each.tokens,
            logprobs=each.logprobs,
            cut_off=each.tokens[-1] not in stops,
            peak_tokens=each.peak,
        )
        for each in rollouts
    ]


def _ids_of(prompt: Any, tokenizer: Any) -> list[int]:
    turns: Any = [{"role": "user", "content": prompt}] if isinstance(prompt, str) else prompt
    if len(turns) > 0 and isinstance(turns[0], Mapping):
        return list(tokenizer.apply_chat_template(turns, add_generation_prompt=True, return_dict=False))
    return [int(token) for token in turns]
