"""Keeps some of a training's rollouts with their alignments, in the file that `recapkit view` opens."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from recapkit._errors import RecapkitError

SAMPLE_FILE = "rollouts.jsonl"
FORMAT = "recapkit-rollouts"
FORMAT_VERSION = 1


class RolloutSample:
    """One prompt's rollouts from each of up to `MAX_STEPS` steps, spread from the first step to the last.

    The run is cut into that many spans, and each keeps one step. Only one process may call `save`.
    """

    MAX_STEPS = 50
    MAX_ROLLOUTS = 16

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._path = Path(path)
        self._last_span: int | None = None
        # Refuses a file of another kind now, and not after a step's work.
        self._read()

    def start_step(self, step: int, steps: int) -> bool:
        """Returns whether this step, counted from 1, is to be saved. All processes get the same answer."""
        before, self._last_span = self._last_span, self._span(step, steps)
        return before != self._last_span

    def save(self, step: int, steps: int, group: Sequence[tuple[Mapping[str, Any], Mapping[str, Any]]]) -> None:
        """Adds a group's requests and results. Any later steps are from before a resume undid them, and are dropped."""
        step_by_span = {self._span(step, steps): step}
        rows = [
            row
            for row in self._read()
            if row["step"] < step
            and step_by_span.setdefault(self._span(row["step"], steps), row["step"]) == row["step"]
        ]
        rows += [_row(step, number, *scored) for number, scored in enumerate(group, 1)]
        # The file is replaced whole, so that a kill or a reader never meets half a step.
        partial = self._path.with_name(f".{self._path.name}.partial")
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with partial.open("w", encoding="utf-8", errors="replace") as file:
            file.writelines(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(self._path)

    def _span(self, step: int, steps: int) -> int:
        return (min(step, steps) - 1) * (self.MAX_STEPS - 1) // max(1, steps - 1)

    def _read(self) -> list[dict[str, Any]]:
        try:
            rows = [json.loads(line) for line in self._path.read_bytes().splitlines() if line.strip()]
            if all((row["format"], row["format_version"]) == (FORMAT, FORMAT_VERSION) for row in rows):
                return rows
        except FileNotFoundError:
            return []
        except (ValueError, LookupError, TypeError, IsADirectoryError):
            pass
        raise RecapkitError(
            f"{self._path} is not a sample of rollouts in format {FORMAT_VERSION}, and would be replaced. Move it."
        )


def _row(step: int, number: int, request: Mapping[str, Any], result: Mapping[str, Any]) -> dict[str, Any]:
    reference = request["ground_truth"]
    answers = (reference[name] for name in ("answer", "ground_truth", "solution") if name in reference)
    return {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "step": step,
        "rollout": number,
        "reference": {
            **{name: reference.get(name) for name in ("video_id", "question", "options")},
            "answer": next(answers, None),
        },
        "response": request["response"],
        "result": {name: value for name, value in result.items() if name != "graph"},
    }
