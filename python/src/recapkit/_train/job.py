"""The settings that the command has checked and written down for the trainer."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Stage:
    name: str
    # The model that it starts from, and the folder that it writes.
    base: str
    target: str
    steps: int
    # Rows in a step. In RL each has `rollouts` sequences, and otherwise one.
    batch: int
    rollouts: int
    # Sequences in one pass of one process, and its passes in a step.
    micro_batch: int
    accumulation: int
    learning_rate: float
    schedule: str
    warmup: float
    weight_decay: float


@dataclass(frozen=True)
class Job:
    task: str
    base: str
    out: str
    # Holds `rows.jsonl`, whatever `prepare` makes of it, and the checkpoints.
    work: str
    stage_names: list[str]
    # Empty until the rows have been prepared.
    stages: dict[str, Stage]
    seed: int
    lora_rank: int | None
    precision: str | None
    gradient_checkpointing: bool
    save_steps: int
    log_to: list[str]
    trainer_args: dict[str, Any]
    # The task's own.
    options: dict[str, Any]

    @staticmethod
    def read(path: str) -> Job:
        fields = json.loads(Path(path).read_bytes())
        return Job(**{**fields, "stages": {stage["name"]: Stage(**stage) for stage in fields["stages"]}})

    def rows(self) -> Iterator[dict[str, Any]]:
        with Path(self.work, "rows.jsonl").open("rb") as file:
            yield from map(json.loads, file)
