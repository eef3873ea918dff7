"""Scores a step of a Transformers trainer, whose processes each hold a part of its rollouts."""

from __future__ import annotations

import sys
from collections.abc import Mapping, Sequence
from datetime import timedelta
from functools import cache
from typing import Any

from recapkit._client import RewardClient, group_indexes
from recapkit._errors import RecapkitError
from recapkit._sample import RolloutSample
from recapkit._scores import step_metrics
from recapkit._unscored import score_or_raise

# How long processes wait for a step's rewards. PyTorch's 10 to 30 minutes is too little for a classifier on a CPU.
WAIT_SECONDS = 12 * 3600


def score_step(
    client: RewardClient, rollouts: Sequence[Mapping[str, Any]], state: Any, sample: RolloutSample | None
) -> tuple[list[dict[str, Any]], dict[str, float]]:
    """Returns the results of this process's rollouts, and the whole step's metrics. `state` is the trainer's.

    The first process scores for all. So a failed score is imputed from its whole group, and one server is started.
    """
    if not _is_distributed(state):
        results = _score(client, rollouts, state, sample)
        return results, step_metrics(results)
    distributed = sys.modules["torch.distributed"]
    group, rank = _patient_group(distributed.group.WORLD), distributed.get_rank()
    parts: list[Any] = [None] * distributed.get_world_size()
    distributed.all_gather_object(parts, list(rollouts), group=group)
    outcome: list[Any] = [None]
    if rank == 0:
        try:
            outcome = [_score(client, [rollout for part in parts for rollout in part], state, sample)]
        except RecapkitError as error:
            outcome = [error]
    distributed.broadcast_object_list(outcome, src=0, group=group)
    [results] = outcome
    if isinstance(results, RecapkitError):
        raise results
    first = sum(map(len, parts[:rank]))
    return results[first : first + len(rollouts)], step_metrics(results)


def _score(
    client: RewardClient, rollouts: Sequence[Mapping[str, Any]], state: Any, sample: RolloutSample | None
) -> list[dict[str, Any]]:
    step, steps = getattr(state, "global_step", 0) + 1, getattr(state, "max_steps", 0)
    if not (sample and rollouts and sample.start_step(step, steps)):
        return score_or_raise(client, rollouts)
    kept = group_indexes(rollouts)[0][: sample.MAX_ROLLOUTS]
    results = score_or_raise(client, [{**each, "explain": at in kept} for at, each in enumerate(rollouts)])
    sample.save(step, steps, [(rollouts[at], results[at]) for at in kept])
    return results


def _is_distributed(state: Any) -> bool:
    """Whether the caller is a multi-process Transformers trainer, whose processes all call a reward together."""
    module = sys.modules.get("torch.distributed")
    is_transformers = type(state).__module__.startswith("transformers.")
    return bool(
        is_transformers and module and module.is_available() and module.is_initialized() and module.get_world_size() > 1
    )


@cache
def _patient_group(world: Any) -> Any:
    """A group of all the processes of `world`, with a longer time-out than the trainer's own."""
    return sys.modules["torch.distributed"].new_group(timeout=timedelta(seconds=WAIT_SECONDS))
