"""Stops training in a long outage of the reward."""

from __future__ import annotations

import threading
import time
from collections.abc import Mapping, Sequence
from typing import Any
from weakref import WeakKeyDictionary

from recapkit._client import RewardClient
from recapkit._errors import RecapkitError
from recapkit._speed import warn_if_slow

# An outage needs this many unscored rollouts, since fewer could come from just a few bad rows.
MIN_OUTAGE_ROLLOUTS = 64


class _Outage:
    """Counts rollouts since the start of a period in which most have had no reward."""

    def __init__(self) -> None:
        self.began = time.monotonic()
        self.rollouts = self.unscored = 0


_outages: WeakKeyDictionary[RewardClient, _Outage] = WeakKeyDictionary()
_lock = threading.Lock()


def score_or_raise(client: RewardClient, rollouts: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
    """Scores rollouts, and imputes failed scores in `filled`. Raises once an outage outlasts `patience`."""
    warn_if_slow(client, len(rollouts))
    results = client.score(rollouts, fill=True)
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
