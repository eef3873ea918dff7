"""Marks checkpoints as complete, and saves finished steps when a run has to stop."""

from __future__ import annotations

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from accelerate.utils import gather_object
from transformers import TrainerCallback

from recapkit._errors import RecapkitError
from recapkit._train.events import emit

COMPLETE_MARKER = "whole"  # The name of an empty file that is added to a fully written checkpoint.

Scores = TypeVar("Scores")


def saved_step(folder: Path) -> int:
    """The step of the latest complete checkpoint, or 0."""
    marks = folder.glob(f"checkpoint-*/{COMPLETE_MARKER}")
    return max((int(mark.parent.name.removeprefix("checkpoint-")) for mark in marks), default=0)


class CheckpointCallback(TrainerCallback):
    """Marks a checkpoint once every process has written it. On a stop request, it saves the current step and stops.

    The CLI requests a stop by creating a file, since torchrun allows only 30 seconds after a signal and Windows has no
    signals.
    """

    def __init__(self, accelerator: Any, folder: Path) -> None:
        self._accelerator = accelerator
        self._folder = folder
        self._stop_file = folder / "stop"
        self._was_signalled = self._is_stopping = False

    @contextmanager
    def stop_on_sigterm(self) -> Iterator[None]:
        """Treats SIGTERM as a stop request. A scheduler sends it to every process of a job, not only the CLI."""
        before = signal.signal(signal.SIGTERM, lambda *_: setattr(self, "_was_signalled", True))
        try:
            yield
        finally:
            signal.signal(signal.SIGTERM, before)

    def on_train_begin(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        # Resuming restores the checkpoint's own save interval, so the current one is set again.
        state.save_steps = args.save_steps
        if state.is_world_process_zero:
            self._stop_file.unlink(missing_ok=True)
        self._accelerator.wait_for_everyone()
        if state.is_local_process_zero:
            emit("training", stop_file=str(self._stop_file))

    def on_step_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        # All processes must stop after the same step.
        self._is_stopping = any(gather_object([self._was_signalled or self._stop_file.exists()]))
        control.should_save |= self._is_stopping

    def on_save(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self._accelerator.wait_for_everyone()
        if state.is_world_process_zero:
            (self._folder / f"checkpoint-{state.global_step}" / COMPLETE_MARKER).touch()
        # Wait again, since the launcher kills the other processes as soon as one exits.
        self._accelerator.wait_for_everyone()

    def on_step_begin(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        if self._is_stopping:
            raise RecapkitError("The trainer was told to stop. Run the same command to go on.")


def save_finished_steps(trainer: Any) -> None:
    """Checkpoints the last finished step from within the next, before its update. Every process must call it."""
    # All processes agree on this before any of them starts to save.
    is_needed = all(gather_object([trainer.state.global_step > saved_step(Path(trainer.args.output_dir))]))
    if is_needed:
        trainer._save_checkpoint(trainer.model_wrapped, trial=None)
        trainer.callback_handler.on_save(trainer.args, trainer.state, trainer.control)


def score_on_all_processes(score: Callable[[], Scores], before_failing: Callable[[], None]) -> Scores:
    """Calls `score`. If it fails in any process, all of them call `before_failing` and then raise."""
    try:
        scores, fault = score(), None
    except RecapkitError as error:
        fault = str(error)
    if faults := [each for each in gather_object([fault]) if each is not None]:
        before_failing()
        raise RecapkitError(faults[0])
    return scores
