"""Samples rollouts that depend only on their seeds, not on the batch or the process."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import torch
from transformers import LogitsProcessor, LogitsProcessorList

from recapkit._train.drama.batch import model_inputs
from recapkit._train.drama.prompts import Prompt


class SeededSampler(LogitsProcessor):
    """Samples each row's token with that row's own generator, then masks all other tokens so `generate` picks it."""

    def __init__(self, seeds: Sequence[int], temperature: float, device: torch.device) -> None:
        self._generators = [torch.Generator(device).manual_seed(seed) for seed in seeds]
        self._temperature = temperature

    def __call__(self, input_ids: Any, scores: Any) -> Any:
        probs = torch.softmax(scores.float() / self._temperature, dim=-1)
        chosen = [torch.multinomial(row, 1, generator=generator) for row, generator in zip(probs, self._generators)]
        return torch.full_like(scores, -torch.inf).scatter_(1, torch.stack(chosen), 0.0)


def sample_replies(
    model: Any, prompt: Prompt, seeds: Sequence[int], config: Any, device: torch.device
) -> list[list[int]]:
    """Returns one reply per seed, including its end token. The vision encoder runs once for all of them."""
    output = model.generate(
        **model_inputs([prompt], [[]], config.pad_token_id, device),
        generation_config=config,
        logits_processor=LogitsProcessorList([SeededSampler(seeds, config.temperature, device)]),
    )
    replies: list[list[int]] = output[:, len(prompt) :].tolist()
    ends = [next((at + 1 for at, token in enumerate(ids) if token in config.eos_token_id), None) for ids in replies]
    return [ids[:end] for ids, end in zip(replies, ends)]
