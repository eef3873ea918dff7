"""Says at the start of a training that its reward will be slow."""

from __future__ import annotations

import sys
from http.client import HTTPException
from weakref import WeakSet

from recapkit._client import RewardClient

# A rollout needs about 25 pairs, and two cores classify about 40 a second. src/drama/train/rewards.ts has the same.
CPU_SECONDS_PER_ROLLOUT = 25 / 40
SLOW_STEP_SECONDS = 60
# Quoted where the step's size is unknown, because the trainer sends one rollout at a time.
USUAL_STEP_ROLLOUTS = 512

_checked: WeakSet[RewardClient] = WeakSet()


def warn_if_slow(client: RewardClient, rollouts: int) -> None:
    """Warns once for each client, if its server runs the classifier on a CPU and the step is large."""
    rollouts = USUAL_STEP_ROLLOUTS if rollouts == 1 else rollouts
    seconds = rollouts * CPU_SECONDS_PER_ROLLOUT
    if seconds < SLOW_STEP_SECONDS or client in _checked:
        return
    _checked.add(client)
    try:
        about = client._health()
    except (OSError, HTTPException, ValueError):
        # Scoring waits for a server that is not up yet, and reports one that stays down.
        _checked.discard(client)
        return
    if about.get("classifier_device") == "cpu" and about.get("profile") != "saga":
        print(
            f"recapkit: the reward's classifier runs on the CPU, so a step of {rollouts:,} rollouts will be slow: "
            f"about {round(seconds / 60)} min on two cores. Give the reward server a GPU, or serve the classifier and "
            "name it with --classifier-url (classifier_url in Python).",
            file=sys.stderr,
            flush=True,
        )
