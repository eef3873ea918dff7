"""GRPO's group-relative advantages, and the dual-clip PPO loss. Both serve the answer's reward and the caption's."""

from __future__ import annotations

from collections.abc import Sequence
from statistics import fmean, stdev

import torch

DUAL_CLIP = 3.0  # The upper bound on the probability ratio when the advantage is negative.
LOG_RATIO_LIMIT = 20.0


def advantages(rewards: Sequence[float | None], group_size: int) -> list[float]:
    """Standardises rewards within each group of `group_size`. A None is left out of the statistics, and gets 0."""
    result = []
    for start in range(0, len(rewards), group_size):
        group = rewards[start : start + group_size]
        known = [reward for reward in group if reward is not None]
        mean, std = (fmean(known), stdev(known)) if len(known) > 1 else (0.0, 0.0)
        result += [0.0 if reward is None or std == 0 else (reward - mean) / (std + 1e-6) for reward in group]
    return result


def token_losses(log_ratios: torch.Tensor, advantage: float, clip: tuple[float, float]) -> torch.Tensor:
    """The clipped loss per token. `log_ratios` is log(new policy / old policy), and `clip` bounds the ratio."""
    ratios = log_ratios.clamp(-LOG_RATIO_LIMIT, LOG_RATIO_LIMIT).exp()
    low, high = clip
    return -advantage * (ratios.clamp(max=high) if advantage >= 0 else ratios.clamp(low, DUAL_CLIP))
