"""A step's rewards as figures, and a watch on those that could not be scored."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any

from recapkit._errors import RecapkitError

MEANS = ("outcome", "caption", "accuracy", "format", "reply_tokens", "caption_tokens", "cut_off")
# So many steps in a row with most of a reward missing is an outage, and training on would waste the rows.
PATIENCE = 5


class RewardLog:
    def __init__(self, caption_weight: float) -> None:
        self._weights = {"outcome": 1 - caption_weight, "caption": caption_weight}
        self._bad_steps = 0

    def add(self, results: Sequence[Mapping[str, Any]]) -> dict[str, float]:
        """Takes the results of a whole step. A mean leaves out the nulls, and is NaN if nothing is left."""
        nulls = {part: sum(result[part] is None for result in results) for part in self._weights}
        lost = [part for part, weight in self._weights.items() if weight > 0 and 2 * nulls[part] > len(results)]
        self._bad_steps = self._bad_steps + 1 if lost else 0
        if self._bad_steps >= PATIENCE:
            part = "caption" if lost[0] == "caption" else "accuracy"
            fault = next(each for result in results for each in result["failures"] if each["part"] == part)
            raise RecapkitError(
                f"For {PATIENCE} steps, most rollouts had no {lost[0]} reward ({fault['cause']}): {fault['message']}\n"
                "Put that right, and run the same command again."
            )
        known = {name: [result[name] for result in results if result[name] is not None] for name in MEANS}
        means = {name: fmean(values) if values else math.nan for name, values in known.items()}
        reward = sum(weight * means[part] for part, weight in self._weights.items() if weight > 0)
        return {"reward": reward, **means, **{f"{part}_nulls": count for part, count in nulls.items()}}
