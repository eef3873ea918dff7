"""A step's rewards as figures, and a watch on those that could not be scored."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any

from recapkit._errors import RecapkitError
from recapkit._train.events import notice

MEANS = ("outcome", "caption", "accuracy", "format", "reply_tokens", "caption_tokens", "cut_off")
# So many steps in a row with most of a reward missing is an outage, and training on would waste the rows.
PATIENCE = 5


class RewardLog:
    def __init__(self, caption_weight: float, *, speaks: bool) -> None:
        self._weights = {"outcome": 1 - caption_weight, "caption": caption_weight}
        self._speaks = speaks
        self._told: set[tuple[str, str]] = set()
        self._bad_steps = 0

    def add(self, results: Sequence[Mapping[str, Any]]) -> dict[str, float]:
        """Takes the results of a whole step. A mean leaves out the nulls, and is NaN if nothing is left."""
        failures = [failure for result in results for failure in result["failures"]]
        for failure in failures:
            kind = (failure["part"], failure["cause"])
            if self._speaks and kind not in self._told:
                notice(f"Warning: a rollout's {kind[0]} could not be scored ({kind[1]}): {failure['message']}")
            self._told.add(kind)

        nulls = {part: sum(result[part] is None for result in results) for part in self._weights}
        lost = [part for part, weight in self._weights.items() if weight > 0 and 2 * nulls[part] > len(results)]
        self._bad_steps = self._bad_steps + 1 if lost else 0
        if self._bad_steps >= PATIENCE:
            last = next(each for each in failures if (each["part"] == "caption") == (lost[0] == "caption"))
            raise RecapkitError(
                f"For {PATIENCE} steps, most rollouts had no {lost[0]} reward ({last['cause']}): {last['message']}\n"
                "Put that right, and run the same command again."
            )
        known = {name: [result[name] for result in results if result[name] is not None] for name in MEANS}
        return {
            **{name: fmean(values) if values else math.nan for name, values in known.items()},
            **{f"{part}_nulls": count for part, count in nulls.items()},
        }
