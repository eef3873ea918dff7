"""Turns the server's results into the figures that trainers log."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean
from typing import Any

# These show a policy that games the reward: its captions grow vague, padded or false while the reward holds.
CAPTION_METRICS = ("precision", "recall", "contradicted_share", "invented_share", "caption_words")


def known_means(results: Sequence[Mapping[str, Any]], names: Iterable[str] = CAPTION_METRICS) -> dict[str, float]:
    """Each field's mean over the rollouts that have it. A field that none has is left out."""
    known = {name: [result[name] for result in results if result.get(name) is not None] for name in names}
    return {name: fmean(values) for name, values in known.items() if values}


def step_metrics(results: Sequence[Mapping[str, Any]]) -> dict[str, float]:
    """A step's means, for a trainer that takes them as they are. A failed score is counted, and is in no mean."""
    if not results:
        return {}
    failed = {f"{part}_failed": fmean(result[part] is None for result in results) for part in ("accuracy", "caption")}
    means = known_means(results, ("format", "accuracy", "caption", *CAPTION_METRICS))
    return {f"drama/{name}": value for name, value in {**means, **failed}.items()}


def logged_parts(result: Mapping[str, Any], means: Mapping[str, float]) -> dict[str, float]:
    """A rollout's component scores, for a trainer that averages them itself, and so needs a number from every rollout.

    In `filled`, a score that could not be computed is imputed from the rollout's group. `stood_in` names those scores.
    A caption metric that the rollout lacks is taken from `means`, which leaves the trainer's average unchanged.
    """
    filled = result["filled"]
    return {
        "format": float(result["format"]),
        "accuracy": float(filled["accuracy"]),
        "caption": float(filled["caption"]),
        "accuracy_stood_in": float("accuracy" in filled["stood_in"]),
        "caption_stood_in": float("caption" in filled["stood_in"]),
        **means,
        **known_means([result], means),
    }
