from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from datasets import Dataset
from transformers import set_seed
from trl import GRPOConfig, SFTConfig, SFTTrainer

from recapkit._train.job import Job, Stage
from recapkit._train.memento import cispo
from recapkit._train.memento.base import eviction_for, load_model, load_tokenizer
from recapkit._train.memento.collator import Collator
from recapkit._train.memento.lora import with_adapters
from recapkit._train.memento.prepare import ROWS_FILE, max_tokens_for
from recapkit._train.run import run_trainer, shuffled_epochs, trainer_arguments
from recapkit._train.vllm_support import vllm_plan
from recapkit.memento._attention import memento_attention
from recapkit.memento._eviction import NO_EVICTION
from recapkit.memento._model_info import delimiter_ids, stop_token_ids


def train(job: Job, stage: Stage) -> None:
    """Runs a stage: "1" is SFT with full attention, "2" and "rl" hide summarised blocks, "control" has no summaries."""
    tokenizer, added = load_tokenizer(stage.base, job, with_delimiters=stage.name != "control")
    set_seed(job.seed)
    base = load_model(stage.base, job, tokenizer, added)
    eviction = NO_EVICTION if stage.name == "1" else eviction_for(job, base.config)
    collator = Collator(delimiter_ids(tokenizer, required=False), eviction, job.options["full_attention_share"])
    rows = shuffled_epochs(Dataset.from_file(str(Path(job.work, ROWS_FILE))), job, stage)
    with memento_attention(base):
        shared = {"model": with_adapters(base, job, tokenizer), "processing_class": tokenizer}
        if stage.name == "rl":
            limit = max_tokens_for(job, base.config)
            vllm = vllm_plan(stage)
            stops = stop_token_ids(base, tokenizer)
            rollouts = cispo.RolloutSettings(collator, stops, limit, job.options["rollout_batch"], vllm)
            overrides = {"num_generations": stage.rollouts, "shuffle_dataset": False, "max_completion_length": limit}
            own = {**cispo.SETTINGS, **(cispo.VLLM_SETTINGS if vllm else {}), **overrides}
            args = trainer_arguments(GRPOConfig, job, stage, **own)
            trainer = cispo.CispoTrainer(rollouts, args=args, train_dataset=rows.with_transform(_as_prompts), **shared)
        else:
            args = trainer_arguments(
                SFTConfig, job, stage, max_length=None, dataset_kwargs={"skip_prepare_dataset": True}
            )
            trainer = SFTTrainer(args=args, train_dataset=rows, data_collator=collator, **shared)
        run_trainer(trainer, job, stage, lambda: load_model(stage.base, job, tokenizer, added))


def _as_prompts(batch: dict[str, list[Any]]) -> dict[str, list[Any]]:
    return {"prompt": [json.dumps(ids) for ids in batch["prompt_ids"]], "reference": batch["reference"]}
