"""For verl: set `reward.custom_reward_function.path` to this file. Its `reward_kwargs` go to `RewardClient`."""

from __future__ import annotations

import asyncio
import sys
import threading
from collections import deque
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from recapkit._client import shared_client
from recapkit._rows import merged_reference
from recapkit._scores import CAPTION_METRICS, known_means, logged_parts
from recapkit._unscored import score_or_raise

__all__ = ["compute_score", "compute_score_async", "compute_score_batch"]

# verl adds these to the user's own arguments when it runs a reward model.
_VERL_ARGUMENTS = ("reward_router_address", "reward_model_tokenizer")

# These threads only wait for the server. The default pool is too small for a step's rollouts.
_pool = ThreadPoolExecutor(max_workers=512)


class _RecentRollouts:
    """Prints means as training goes on, since verl logs a reward's extra fields only in validation."""

    SIZE = 512

    def __init__(self) -> None:
        self._results: deque[Mapping[str, Any]] = deque(maxlen=self.SIZE)
        self._unprinted = 0
        self._lock = threading.Lock()

    def add(self, results: Sequence[Mapping[str, Any]]) -> dict[str, float]:
        """Returns the means of the latest rollouts, these included."""
        with self._lock:
            self._results.extend(results)
            self._unprinted += len(results)
            means = known_means(self._results)
            if self._unprinted >= self.SIZE:
                self._unprinted = 0
                figures = " - ".join(f"drama/{name}:{value:.3f}" for name, value in means.items())
                print(
                    f"recapkit: the last {self.SIZE} rollouts: {figures or 'no caption'}", file=sys.stderr, flush=True
                )
        return means


_recent = _RecentRollouts()


def compute_score(
    data_source: Any, solution_str: str, ground_truth: Any, extra_info: Mapping[str, Any] | None = None, **settings: Any
) -> dict[str, float]:
    """Scores one rollout. `extra_info` may hold the row's `video_id`, `graph`, `task_type` and `question`."""
    return compute_score_batch([data_source], [solution_str], [ground_truth], [extra_info], **settings)[0]


async def compute_score_async(
    data_source: Any, solution_str: str, ground_truth: Any, extra_info: Mapping[str, Any] | None = None, **settings: Any
) -> dict[str, float]:
    """Like `compute_score`, but a whole step's rollouts can be in flight at once."""
    return await asyncio.wrap_future(
        _pool.submit(compute_score, data_source, solution_str, ground_truth, extra_info, **settings)
    )


def compute_score_batch(
    data_sources: Sequence[Any],
    solution_strs: Sequence[str],
    ground_truths: Sequence[Any],
    extra_infos: Sequence[Mapping[str, Any] | None],
    **settings: Any,
) -> list[dict[str, float]]:
    """For the `batch` reward manager of older verl versions."""
    rollouts = [
        {"response": response, "ground_truth": merged_reference(truth, info or {})}
        for response, truth, info in zip(solution_strs, ground_truths, extra_infos)
    ]
    client = shared_client({name: value for name, value in settings.items() if name not in _VERL_ARGUMENTS})
    results = score_or_raise(client, rollouts)
    # verl needs the same keys from every rollout, even before any caption has been checked.
    means = {**dict.fromkeys(CAPTION_METRICS, 0.0), **_recent.add(results)}
    # In `filled`, the reward server has imputed any score that it could not compute.
    return [
        {
            "score": float(result["filled"]["reward"]),
            **logged_parts(result, means),
            "claims_checked": float(result.get("precision") is not None),
        }
        for result in results
    ]
