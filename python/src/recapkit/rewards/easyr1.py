"""For EasyR1: set `worker.reward.reward_function` to this file. Its `reward_function_kwargs` go to `RewardClient`.

EasyR1 gives a reward function only the answer column, so store the whole row in that column with `recapkit.pack`.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from recapkit._client import shared_client
from recapkit._scores import known_means, logged_parts
from recapkit._unscored import score_or_raise

__all__ = ["REWARD_NAME", "REWARD_TYPE", "compute_score", "main"]

REWARD_NAME = "drama"
REWARD_TYPE = "batch"


def compute_score(reward_inputs: Sequence[Mapping[str, Any]], **settings: Any) -> list[dict[str, float]]:
    rollouts = [{"response": item["response"], "ground_truth": item["ground_truth"]} for item in reward_inputs]
    results = score_or_raise(shared_client(settings), rollouts)
    means = known_means(results)
    return [{"overall": float(result["filled"]["reward"]), **logged_parts(result, means)} for result in results]


main = compute_score
