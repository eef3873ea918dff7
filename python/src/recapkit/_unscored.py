"""Handles rollouts that could not be scored: imputes their rewards, and stops training in a long outage."""

from __future__ import annotations

import hashlib
import json
import sys
import threading
import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any
from weakref import WeakKeyDictionary

from recapkit._client import RewardClient
from recapkit._errors import RecapkitError

# An outage needs this many unscored rollouts, since fewer could come from just a few bad rows.
MIN_OUTAGE_ROLLOUTS = 64


class _Outage:
    """Counts rollouts since the start of a period in which most have had no reward."""

    def __init__(self) -> None:
        self.began = time.monotonic()
        self.rollouts = self.unscored = 0


_outages: WeakKeyDictionary[RewardClient, _Outage] = WeakKeyDictionary()
_lock = threading.Lock()


def score_or_raise(client: RewardClient, rollouts: Sequence[Mapping[str, Any]], *, fill: bool) -> list[dict[str, Any]]:
    """Scores rollouts, but raises once an outage outlasts the client's `patience`, rather than train on no signal."""
    results = client.score(rollouts, fill=fill)
    unscored = [result for result in results if result["reward"] is None]
    with _lock:
        outage = _outages.setdefault(client, _Outage())
        outage.rollouts += len(results)
        outage.unscored += len(unscored)
        if 2 * outage.unscored <= outage.rollouts:
            del _outages[client]
        elif (
            unscored and outage.unscored >= MIN_OUTAGE_ROLLOUTS and time.monotonic() - outage.began >= client._patience
        ):
            fault = unscored[0]["failures"][0]
            raise RecapkitError(
                f"{outage.unscored} of the last {outage.rollouts} rollouts could not be scored ({fault['cause']}): "
                f"{fault['message']}\nPut that right, and go on from the trainer's last checkpoint."
            )
    return results


def is_distributed(trainer_state: Any) -> bool:
    """Whether the caller is a multi-process Transformers trainer, whose processes all call a reward together."""
    group = sys.modules.get("torch.distributed")
    is_transformers = type(trainer_state).__module__.startswith("transformers.")
    return bool(
        is_transformers and group and group.is_available() and group.is_initialized() and group.get_world_size() > 1
    )


def impute_group_means(
    rollouts: Sequence[Mapping[str, Any]], results: Sequence[Mapping[str, Any]], trainer_state: Any
) -> list[Any]:
    """Returns the rewards, with each None replaced by its group's mean across processes, for an advantage of 0.

    In a group with no reward at all, the server's own imputed reward (`filled`) is used if there is one.
    """
    references = (json.dumps(rollout["ground_truth"], sort_keys=True, default=str) for rollout in rollouts)
    keys = [hashlib.sha256(reference.encode()).digest() for reference in references]
    per_process: list[Any] = [[(key, result["reward"]) for key, result in zip(keys, results)]]
    if is_distributed(trainer_state):
        group, [local] = sys.modules["torch.distributed"], per_process
        per_process = [None] * group.get_world_size()
        group.all_gather_object(per_process, local)
    known = defaultdict(list)
    for key, reward in (pair for pairs in per_process for pair in pairs if pair[1] is not None):
        known[key].append(reward)
    return [
        fmean(known[key]) if result["reward"] is None and key in known else (result.get("filled") or result)["reward"]
        for key, result in zip(keys, results)
    ]
