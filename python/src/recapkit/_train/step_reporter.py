from __future__ import annotations

import math
import time
from typing import Any

from transformers import TrainerCallback

from recapkit._errors import RecapkitError
from recapkit._train.events import emit
from recapkit._train.hardware import peak_memory


class StepReporter(TrainerCallback):
    """Reports each step's metrics to the CLI, and stops a run that has diverged."""

    def __init__(self) -> None:
        self._started = time.monotonic()
        self._memory = 0

    def on_step_begin(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self._started = time.monotonic()

    def on_pre_optimizer_step(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self._memory = peak_memory()

    def on_log(self, args: Any, state: Any, control: Any, logs: dict[str, Any], **_: Any) -> None:
        if "loss" not in logs:
            return
        if not math.isfinite(logs["loss"] + logs.get("grad_norm", 0)):
            raise RecapkitError(
                f"At step {state.global_step} the loss or its gradient is not a number. "
                "Lower --learning-rate, or try --precision fp32."
            )
        logs.update(seconds=time.monotonic() - self._started, memory_bytes=self._memory)
        # The history is saved with each checkpoint, so it survives a kill. NaN becomes None, as JSON has no NaN.
        state.log_history[-1] = {name: _finite(value) for name, value in {**state.log_history[-1], **logs}.items()}
        if state.is_local_process_zero:
            emit("step", figures=state.log_history[-1])


def _finite(value: Any) -> Any:
    return None if isinstance(value, float) and not math.isfinite(value) else value
