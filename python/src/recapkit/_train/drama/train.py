from __future__ import annotations

from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from datasets import Dataset
from transformers import TrainingArguments, set_seed
from trl import GRPOConfig

from recapkit._client import RewardClient
from recapkit._errors import RecapkitError
from recapkit._sample import SAMPLE_FILE, RolloutSample
from recapkit._step import WAIT_SECONDS
from recapkit._train.drama import grpo
from recapkit._train.drama.model import freeze_and_adapt, load_model, load_prompt_encoder
from recapkit._train.drama.prepare import max_tokens_for, rows_file
from recapkit._train.drama.prompts import PromptEncoder
from recapkit._train.drama.sft import ReplyTrainer
from recapkit._train.job import Job, Stage
from recapkit._train.run import run_trainer, shuffled_epochs, trainer_arguments
from recapkit._train.vllm_support import vllm_plan


def train(job: Job, stage: Stage) -> None:
    encoder = load_prompt_encoder(stage.base, job)
    run_trainer(build_trainer(job, stage, encoder), job, stage, lambda: load_model(stage.base, job, encoder))


def build_trainer(job: Job, stage: Stage, encoder: PromptEncoder) -> Any:
    args = _arguments(job, stage)
    set_seed(job.seed)
    model = freeze_and_adapt(load_model(stage.base, job, encoder), job)
    rows = shuffled_epochs(Dataset.from_file(rows_file(job, stage.name)), job, stage)
    shared = {"model": model, "args": args, "train_dataset": rows}
    if stage.name == "sft":
        return ReplyTrainer(encoder, **shared)
    selected = {name: job.options[name] for name in ("caption_weight", "rollout_batch")}
    selected.update(vllm=vllm_plan(stage), max_tokens=max_tokens_for(job, "rl"))
    sample = RolloutSample(Path(job.out, SAMPLE_FILE))
    return grpo.CaptionGrpoTrainer(encoder, RewardClient().score, sample, **selected, **shared)


def _arguments(job: Job, stage: Stage) -> Any:
    supported = {
        *(field.name for field in fields(TrainingArguments)),
        *(grpo.SUPPORTED_ARGS * ("rl" in job.stage_names)),
    }
    if ignored := sorted(set(job.trainer_args) - supported):
        raise RecapkitError(
            f"--trainer-args: {', '.join(ignored)} would have no effect. "
            f"Use those of TrainingArguments, or for RL {', '.join(grpo.SUPPORTED_ARGS)}."
        )
    if stage.name == "sft":
        selected = {name: value for name, value in job.trainer_args.items() if name not in grpo.SUPPORTED_ARGS}
        return trainer_arguments(TrainingArguments, replace(job, trainer_args=selected), stage)
    lengths = {"num_generations": stage.rollouts, "max_completion_length": job.options["max_reply_tokens"]}
    own = {**grpo.SETTINGS, **lengths, "shuffle_dataset": False, "ddp_timeout": WAIT_SECONDS}
    return trainer_arguments(GRPOConfig, job, stage, **own)
