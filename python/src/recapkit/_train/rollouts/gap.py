"""Compares the sampler's log-probabilities with the trainer's. Wrong rollouts give no other sign."""

from __future__ import annotations

from collections import defaultdict
from typing import Any

import torch
from accelerate.utils import gather_object
from torch import Tensor
from transformers import TrainerCallback

from recapkit._errors import RecapkitError
from recapkit._train.checkpoints import save_finished_steps

# Limits on a step's mean absolute gap, in nats a token. docs/rollouts.md has what rounding and faults give.
LIMITS = {"fp32": 0.005, "bf16": 0.1}
# Each metric, and the tokens that it is the mean over. Wrong eviction shows only in the second, which may have few.
ALL_TOKENS, AFTER_EVICTION = "logprob_gap", "logprob_gap_after_eviction"
# Rounding alone can put a single token past the limit, so a mean is taken over at least this many.
MIN_TOKENS = 16


class GapCheck(TrainerCallback):
    """Logs each step's gap, and stops the run before it updates the weights with rollouts of another policy."""

    def __init__(self, trainer: Any) -> None:
        self._trainer = trainer
        self._gaps: dict[str, list[Tensor]] = defaultdict(list)
        trainer.add_callback(self)

    def add(self, trainers: Tensor, samplers: Tensor, is_after_eviction: Tensor | None = None) -> None:
        """Takes both sides' log-probabilities of the same sampled tokens, under the weights that sampled them."""
        # A NaN on either side counts as the largest gap.
        gaps = (trainers.detach() - samplers).abs().nan_to_num(torch.inf, torch.inf)
        self._gaps[ALL_TOKENS].append(gaps)
        if is_after_eviction is not None:
            self._gaps[AFTER_EVICTION].append(gaps[is_after_eviction])

    def on_pre_optimizer_step(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        gaps = {name: torch.cat(parts) for name, parts in self._gaps.items()}
        self._gaps.clear()
        metrics, precision = self._trainer._metrics["train"], "bf16" if args.bf16 else "fp32"
        metrics["logprob_gap_max"].append(max(gather_object([gaps[ALL_TOKENS].max().item()])))
        for name, own in gaps.items():
            total, count = map(sum, zip(*gather_object([(own.sum().item(), len(own))])))
            if total / max(count, MIN_TOKENS) > LIMITS[precision]:
                save_finished_steps(self._trainer)
                raise _mismatch(state.global_step + 1, name, total / count, precision)
            if count:
                metrics[name].append(total / count)


def _mismatch(step: int, name: str, mean: float, precision: str) -> RecapkitError:
    where = " after an eviction" if name == AFTER_EVICTION else ""
    cause = "eviction" if where else "weights, attention mask or inputs"
    return RecapkitError(
        f"At step {step}, vLLM's log-probabilities differ from the trainer's by {mean:.3g} a token{where}, and "
        f"{precision} explains at most {LIMITS[precision]}. So the two do not have the same {cause}. This step was not "
        "applied. The same command with --engine transformers goes on from the one before."
    )
