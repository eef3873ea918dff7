"""Fixes to `accelerate config`'s defaults for FSDP and DeepSpeed. They follow those libraries' source, but are
untested.
"""

from __future__ import annotations

import os
from typing import Any

from transformers.integrations.deepspeed import unset_hf_deepspeed_config


def drop_accelerate_step_settings() -> None:
    """Drops the accelerate config's accumulation and clipping, since the trainer refuses values other than its own."""
    for name in ("ACCELERATE_GRADIENT_ACCUMULATION_STEPS", "ACCELERATE_GRADIENT_CLIPPING"):
        os.environ.pop(name, None)


def fsdp_checkpoints_layers() -> bool:
    return os.environ.get("FSDP_ACTIVATION_CHECKPOINTING", "").lower() == "true"


def allow_saving(trainer: Any) -> None:
    """Call this before training. ZeRO-3 would otherwise save no weights."""
    if trainer.is_deepspeed_enabled:
        zero = trainer.accelerator.state.deepspeed_plugin.deepspeed_config.setdefault("zero_optimization", {})
        zero["stage3_gather_16bit_weights_on_model_save"] = True


def save_unsharded(trainer: Any, folder: str) -> None:
    """Saves unsharded weights, which a single process can then load."""
    if trainer.is_fsdp_enabled:
        plugin = trainer.accelerator.state.fsdp_plugin
        plugin.state_dict_config = plugin.optim_state_dict_config = None
        plugin.set_state_dict_type("FULL_STATE_DICT")
    trainer.save_model(folder)
    unset_hf_deepspeed_config()
    trainer.accelerator.wait_for_everyone()
