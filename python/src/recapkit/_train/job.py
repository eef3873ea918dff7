"""The job file: the settings that the CLI has validated and written for the trainer."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Stage:
    name: str  # A stage is one phase of training, such as "sft" or "rl".
    # The model to start from, and the folder to write the trained model to.
    base: str
    target: str
    steps: int
    # Rows per step. Each row gives `rollouts` sequences in RL, and one otherwise.
    batch: int
    rollouts: int
    # Sequences per forward pass in one process, and forward passes per step.
    micro_batch: int
    accumulation: int
    learning_rate: float
    schedule: str
    warmup: float  # A share of the steps.
    weight_decay: float
    # How the stage fits in memory. `sharding` is "none", "fsdp", or "custom" for the user's own config.
    sharding: str = "none"
    gradient_checkpointing: bool = False
    offload: bool = False
    # The `SamplerPlan` of an RL stage. None samples with Transformers.
    sampler: dict[str, Any] | None = None


@dataclass(frozen=True)
class Job:
    task: str
    base: str
    out: str
    # The working folder. It holds `rows.jsonl`, the output of `prepare`, and the checkpoints.
    work: str
    stage_names: list[str]
    # Empty until the rows have been prepared.
    stages: dict[str, Stage]
    seed: int
    lora_rank: int | None
    precision: str | None
    save_steps: int
    log_to: list[str]
    trainer_args: dict[str, Any]
    # Settings that are specific to the task (memento or drama).
    options: dict[str, Any]

    @staticmethod
    def read(path: str) -> Job:
        fields = json.loads(Path(path).read_bytes())
        return Job(**{**fields, "stages": {stage["name"]: Stage(**stage) for stage in fields["stages"]}})

    def rows(self) -> Iterator[dict[str, Any]]:
        with Path(self.work, "rows.jsonl").open("rb") as file:
            yield from map(json.loads, file)
