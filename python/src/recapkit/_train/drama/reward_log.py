"""Turns a step's rewards into logged metrics, and stops the run if scoring keeps failing."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any

from transformers import TrainerCallback

from recapkit._errors import RecapkitError
from recapkit._scores import CAPTION_METRICS, known_means

# There are two rewards: `caption` scores a rollout's video caption, and `outcome` mixes its `accuracy` and `format`.
AVERAGED_FIELDS = ("outcome", "caption", "accuracy", "format", "reply_tokens", "caption_tokens", "cut_off")
# The run stops after this many consecutive steps in which most rollouts lack a reward.
MAX_BAD_STEPS = 5


class RewardLog(TrainerCallback):
    """Suppresses checkpoints during a scoring outage, so that a resumed run repeats the affected steps.

    `steps` is the number of scored steps in the run. A run shorter than `MAX_BAD_STEPS` fails if all of them are bad.
    """

    def __init__(self, caption_weight: float, steps: int = MAX_BAD_STEPS) -> None:
        self._patience = min(MAX_BAD_STEPS, steps)
        self._weights = {"outcome": 1 - caption_weight, "caption": caption_weight}
        self._bad_steps = 0

    @property
    def is_outage(self) -> bool:
        return self._bad_steps > 0

    def on_step_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        control.should_save &= not self.is_outage

    def missing_rewards(self, results: Sequence[Mapping[str, Any]]) -> list[str]:
        """The rewards with a non-zero weight that are missing for most of a step's rollouts."""
        used = [part for part, weight in self._weights.items() if weight > 0]
        return [part for part in used if 2 * _count_nulls(results, part) > len(results)]

    def combined(self, parts: Mapping[str, Any]) -> Any:
        """The two rewards, weighted as their terms are in the loss. None if one that counts is None."""
        used = [(weight, parts[part]) for part, weight in self._weights.items() if weight > 0]
        return None if any(value is None for _, value in used) else sum(weight * value for weight, value in used)

    def add(self, results: Sequence[Mapping[str, Any]]) -> dict[str, float]:
        """Records a whole step's results, and returns its metrics. A mean skips None, and is NaN if all are None."""
        missing = self.missing_rewards(results)
        self._bad_steps = self._bad_steps + 1 if missing else 0
        if self._bad_steps >= self._patience:
            part = "caption" if missing[0] == "caption" else "accuracy"
            fault = next(each for result in results for each in result["failures"] if each["part"] == part)
            raise RecapkitError(
                f"Most rollouts have had no {missing[0]} reward ({fault['cause']}): {fault['message']}\n"
                "Put that right, and run the same command again. It goes on from before the steps that lacked it."
            )
        names = (*AVERAGED_FIELDS, *CAPTION_METRICS)
        means = {**dict.fromkeys(names, math.nan), **known_means(results, names)}
        return {
            "reward": self.combined(means),
            **means,
            **{f"{part}_nulls": _count_nulls(results, part) for part in self._weights},
        }


def _count_nulls(results: Sequence[Mapping[str, Any]], part: str) -> int:
    return sum(result[part] is None for result in results)
