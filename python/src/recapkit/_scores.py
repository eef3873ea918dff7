from __future__ import annotations

from collections.abc import Mapping
from typing import Any


def logged_parts(result: Mapping[str, Any]) -> dict[str, float]:
    """A rollout's component scores, for logging. Trainers average them, so every rollout gets the same numeric keys.

    In `filled`, a score that could not be computed is imputed from the rollout's group. `stood_in` names those scores.
    """
    filled = result["filled"]
    return {
        "format": float(result["format"]),
        "accuracy": float(filled["accuracy"]),
        "caption": float(filled["caption"]),
        "accuracy_stood_in": float("accuracy" in filled["stood_in"]),
        "caption_stood_in": float("caption" in filled["stood_in"]),
    }
