from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from datasets import Dataset
from transformers import set_seed
from trl import GRPOConfig, SFTConfig, SFTTrainer

from recapkit._train.job import Job, Stage
from recapkit._train.memento import cispo
from recapkit._train.memento.base import eviction_for, open_model, open_tokenizer
from recapkit._train.memento.batches import Collator
from recapkit._train.memento.lora import with_adapters
from recapkit._train.memento.prepare import ROWS_FILE, max_tokens_for
from recapkit._train.run import arguments, in_order, run_trainer
from recapkit.memento._attention import our_attention
from recapkit.memento._eviction import NO_EVICTION
from recapkit.memento._trained import delimiters_of, stops_of


def train(job: Job, stage: Stage) -> None:
    tokenizer, added = open_tokenizer(stage.base, job, with_delimiters=stage.name != "control")
    set_seed(job.seed)
    base = open_model(stage.base, job, tokenizer, added)
    eviction = NO_EVICTION if stage.name == "1" else eviction_for(job, base.config)
    collator = Collator(delimiters_of(tokenizer, required=False), eviction, job.options["full_attention_share"])
    rows = in_order(Dataset.from_file(str(Path(job.work, ROWS_FILE))), job, stage)
    with our_attention(base):
        shared = {"model": with_adapters(base, job, tokenizer), "processing_class": tokenizer}
        if stage.name == "rl":
            limit = max_tokens_for(job, base.config)
            rollouts = cispo.Rollouts(collator, stops_of(base, tokenizer), limit, job.options["rollout_batch"])
            own = {"num_generations": stage.rollouts, "shuffle_dataset": False, "max_completion_length": limit}
            args = arguments(GRPOConfig, job, stage, **cispo.SETTINGS, **own)
            trainer = cispo.CispoTrainer(rollouts, args=args, train_dataset=rows.with_transform(_as_prompts), **shared)
        else:
            args = arguments(SFTConfig, job, stage, max_length=None, dataset_kwargs={"skip_prepare_dataset": True})
            trainer = SFTTrainer(args=args, train_dataset=rows, data_collator=collator, **shared)
        run_trainer(trainer, job, stage, lambda: open_model(stage.base, job, tokenizer, added))


def _as_prompts(batch: dict[str, list[Any]]) -> dict[str, list[Any]]:
    return {"prompt": [json.dumps(ids) for ids in batch["prompt_ids"]], "reference": batch["reference"]}
