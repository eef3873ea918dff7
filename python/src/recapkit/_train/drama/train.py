from __future__ import annotations

from dataclasses import fields, replace
from typing import Any

from datasets import Dataset
from transformers import TrainingArguments, set_seed
from trl import GRPOConfig

from recapkit._client import RewardClient
from recapkit._errors import RecapkitError
from recapkit._train.drama import grpo
from recapkit._train.drama.model import for_training, open_model, open_prompter
from recapkit._train.drama.prepare import rows_file
from recapkit._train.drama.prompts import Prompter
from recapkit._train.drama.sft import ReplyTrainer
from recapkit._train.job import Job, Stage
from recapkit._train.run import arguments, in_order, run_trainer


def train(job: Job, stage: Stage) -> None:
    prompter = open_prompter(stage.base, job)
    run_trainer(build_trainer(job, stage, prompter), job, stage, lambda: open_model(stage.base, job, prompter))


def build_trainer(job: Job, stage: Stage, prompter: Prompter) -> Any:
    args = _arguments(job, stage)
    set_seed(job.seed)
    model = for_training(open_model(stage.base, job, prompter), job)
    rows = in_order(Dataset.from_file(rows_file(job, stage.name)), job, stage)
    shared = {"model": model, "args": args, "train_dataset": rows}
    if stage.name == "sft":
        return ReplyTrainer(prompter, **shared)
    own = {name: job.options[name] for name in ("caption_weight", "rollout_batch")}
    return grpo.CaptionGrpoTrainer(prompter, RewardClient().score, **own, **shared)


def _arguments(job: Job, stage: Stage) -> Any:
    heeded = {*(field.name for field in fields(TrainingArguments)), *(grpo.ADJUSTABLE * ("rl" in job.stage_names))}
    if unheeded := sorted(set(job.trainer_args) - heeded):
        raise RecapkitError(
            f"--trainer-args: {', '.join(unheeded)} would have no effect. "
            f"Use those of TrainingArguments, or for RL {', '.join(grpo.ADJUSTABLE)}."
        )
    if stage.name == "sft":
        own = {name: value for name, value in job.trainer_args.items() if name not in grpo.ADJUSTABLE}
        return arguments(TrainingArguments, replace(job, trainer_args=own), stage)
    lengths = {"num_generations": stage.rollouts, "max_completion_length": job.options["max_reply_tokens"]}
    return arguments(GRPOConfig, job, stage, **grpo.SETTINGS, **lengths, shuffle_dataset=False)
