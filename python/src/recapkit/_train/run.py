"""What every stage shares: the trainer's arguments, the order of rows, resuming and saving."""

from __future__ import annotations

import gc
import json
import os
import shutil
from collections.abc import Callable
from pathlib import Path
from random import Random
from typing import Any

import torch
from peft import PeftModel
from transformers import PrinterCallback

from recapkit._errors import RecapkitError
from recapkit._train import sharding
from recapkit._train.checkpoints import CheckpointCallback, saved_step
from recapkit._train.events import notice
from recapkit._train.hardware import has_only_cpus, uses_bf16
from recapkit._train.job import Job, Stage
from recapkit._train.step_reporter import StepReporter

TRAINING_GC_THRESHOLD = 2000


def trainer_arguments(config_class: Any, job: Job, stage: Stage, **overrides: Any) -> Any:
    """Builds an `SFTConfig` or a `GRPOConfig`. It does not shuffle, so use it with `shuffled_epochs`."""
    os.environ.setdefault("TENSORBOARD_LOGGING_DIR", str(Path(job.work, "logs", stage.name)))
    os.environ.setdefault("WANDB_DIR", str(Path(job.work, "logs")))
    os.environ.setdefault("WANDB_PROJECT", "recapkit")
    sharding.drop_accelerate_step_settings()
    shared = {
        "output_dir": str(Path(job.work, "stages", stage.name)),
        "run_name": f"{Path(job.out).name} {stage.name}",
        "report_to": job.log_to,
        "logging_steps": 1,
        # Otherwise a NaN loss is logged as the mean of earlier losses.
        "logging_nan_inf_filter": False,
        "disable_tqdm": True,
        "save_steps": job.save_steps,
        "save_total_limit": 2,
        "seed": job.seed,
        "train_sampling_strategy": "sequential",
        "max_steps": stage.steps,
        "per_device_train_batch_size": stage.micro_batch,
        "gradient_accumulation_steps": stage.accumulation,
        "learning_rate": stage.learning_rate,
        "lr_scheduler_type": stage.schedule,
        # Rounded down, since warm-up starts at a learning rate of 0, which would waste a step of a very short run.
        "warmup_steps": int(stage.warmup * stage.steps),
        "weight_decay": stage.weight_decay,
        "max_grad_norm": 1.0,
        "bf16": uses_bf16(job),
        "use_cpu": has_only_cpus(),
        "activation_checkpointing": stage.gradient_checkpointing and not sharding.fsdp_checkpoints_layers(),
        "remove_unused_columns": False,
        "ddp_find_unused_parameters": False,
        **(sharding.fsdp_arguments(config_class) if stage.sharding == "fsdp" else {}),
    }
    try:
        args = config_class(**{**shared, **overrides, **job.trainer_args})
    except (TypeError, ValueError) as error:
        if not job.trainer_args:
            raise
        raise RecapkitError(f"--trainer-args: {error}") from error
    # One process that sees several GPUs would otherwise split its batch over them.
    args._n_gpu = min(args.n_gpu, 1)
    if stage.sharding == "fsdp":
        sharding.enable_fsdp(args)
    return args


def shuffled_epochs(rows: Any, job: Job, stage: Stage) -> Any:
    """Concatenates shuffled epochs. Every step is full, so it has the same rows for any number of processes."""
    random = Random(f"{job.seed} {stage.name}")
    order: list[int] = []
    while len(order) < stage.steps * stage.batch:
        order += random.sample(range(len(rows)), len(rows))
    return rows.select(order[: stage.steps * stage.batch], keep_in_memory=True)


def run_trainer(trainer: Any, job: Job, stage: Stage, load_base: Callable[[], Any]) -> None:
    """Trains from the latest complete checkpoint, and writes the model. `load_base` loads it without adapters."""
    folder = Path(job.work, "stages", stage.name)
    accelerator = trainer.accelerator
    planned = stage.batch * stage.rollouts // (stage.micro_batch * stage.accumulation)
    if accelerator.num_processes != planned:
        raise RecapkitError(
            f"The run was planned for {planned} processes, and {accelerator.num_processes} started. "
            "Check distributed_type in --accelerate-config, or give --processes."
        )
    # cuDNN caches a plan for every input shape, and our shapes never repeat.
    torch.backends.cuda.enable_cudnn_sdp(False)
    # Read before training, since sharding wraps the model.
    model_class = type(trainer.model)
    if stage.sharding == "fsdp":
        sharding.shard(trainer.model, accelerator)
    if stage.offload:
        _offload_activations(trainer.model)
    sharding.allow_saving(trainer)
    checkpoints = CheckpointCallback(accelerator, folder)
    trainer.remove_callback(PrinterCallback)
    # These go first, so that the metrics which StepReporter adds reach the other loggers.
    trainer.callback_handler.callbacks[:0] = [StepReporter(), checkpoints]
    saved = saved_step(folder)
    if saved and accelerator.is_main_process:
        notice(f"Stage {stage.name} goes on from step {saved:,}.")
    gc.set_threshold(TRAINING_GC_THRESHOLD)
    with checkpoints.stop_on_sigterm():
        trainer.train(resume_from_checkpoint=str(folder / f"checkpoint-{saved}") if saved else None)
    sharding.save_unsharded(trainer, str(folder / "trained"))
    if accelerator.is_main_process:
        _write_model(job, folder, load_base, model_class)
        trainer.processing_class.save_pretrained(folder / "model")
        history = [entry for entry in trainer.state.log_history if "loss" in entry]
        folder.with_suffix(".json").write_text(json.dumps(history))
        (folder / "model").rename(stage.target)
        shutil.rmtree(folder)
    accelerator.wait_for_everyone()


def _offload_activations(model: Any) -> None:
    """The trainer has a setting for this, but RL loses it when it turns checkpointing back on after sampling."""
    enable = model.activation_checkpointing_enable
    model.activation_checkpointing_enable = lambda *given, **named: enable(*given, **{**named, "offload": True})


def _write_model(job: Job, folder: Path, load_base: Callable[[], Any], model_class: Any) -> None:
    # Reloaded from disk, since the model in memory may be sharded.
    trained = str(folder / "trained")
    if job.lora_rank:
        model = PeftModel.from_pretrained(load_base().float(), trained, torch_device="cpu").merge_and_unload()
    else:
        model = model_class.from_pretrained(trained, dtype=torch.float32)
    model.config.use_cache = model.config.get_text_config().use_cache = True
    model.to(torch.bfloat16 if uses_bf16(job) else torch.float32).save_pretrained(folder / "model")
