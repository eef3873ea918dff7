"""Shards a model over the processes with FSDP2, and fixes the defaults of a user's own accelerate config.

We call `fully_shard` ourselves, and accelerate then saves, loads and clips. Its own wrapping needs the whole model in
32 bits on the host, and gives the output head a unit whose `forward` TRL's chunked loss never calls.
"""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from accelerate import FullyShardedDataParallelPlugin
from accelerate.state import AcceleratorState, PartialState
from accelerate.utils import DistributedType, TorchDynamoPlugin
from torch.distributed.device_mesh import init_device_mesh
from torch.distributed.fsdp import FSDPModule, MixedPrecisionPolicy, fully_shard
from transformers.integrations.deepspeed import unset_hf_deepspeed_config

from recapkit._errors import RecapkitError


def fsdp_arguments(config_class: Any) -> dict[str, Any]:
    """The fields of the trainer's config that turn FSDP2 on."""
    return {
        "fsdp": True,
        # Each process writes its own part of a checkpoint, which any number of processes can read.
        "fsdp_config": {"version": 2, "state_dict_type": "SHARDED_STATE_DICT"},
        # Otherwise every process holds the whole gradient until a step's last pass.
        "accelerator_config": {"gradient_accumulation_kwargs": {"sync_each_batch": True}},
        # TRL would spread RL's reference model over all the GPUs, in every process.
        **({"model_init_kwargs": {"device_map": None}} if _is_rl(config_class) else {}),
    }


def enable_fsdp(args: Any) -> None:
    """Call this between making a trainer's config and the trainer."""
    if _is_rl(args):
        from trl.trainer import grpo_trainer

        # TRL would make the reference model one unit, and gather it whole for each pass.
        grpo_trainer.prepare_fsdp = lambda model, accelerator: shard(model.requires_grad_(False).eval(), accelerator)
    if args.use_cpu:
        # PyTorch shards on a CPU too, but accelerate ignores its plugin there.
        state = AcceleratorState(
            args.mixed_precision, cpu=True, dynamo_plugin=TorchDynamoPlugin(), _from_accelerator=True
        )
        state.fsdp_plugin = FullyShardedDataParallelPlugin(**args.fsdp_plugin_args)
        state.distributed_type = PartialState().distributed_type = DistributedType.FSDP


def _is_rl(config: Any) -> bool:
    return hasattr(config, "num_generations")


def decoder_layers(model: Any) -> list[Any]:
    decoder = model.get_decoder()
    return [each for each in decoder.modules() if type(each).__name__ in (decoder._no_split_modules or ())]


def shard(model: Any, accelerator: Any) -> Any:
    """Makes each decoder layer a unit, and the rest of the model another. Trained weights become 32-bit."""
    layers = decoder_layers(model)
    if not layers:
        raise RecapkitError(f"No layers to shard are found in a {model.config.model_type} model. Use --sharding none.")
    device = accelerator.device
    compute = torch.bfloat16 if accelerator.mixed_precision == "bf16" else torch.float32
    mesh = init_device_mesh(device.type, (accelerator.num_processes,))
    # The model casts its own inputs. Rounding them all would move a video's timestamps.
    policy = MixedPrecisionPolicy(param_dtype=compute, reduce_dtype=torch.float32, cast_forward_inputs=False)
    in_layers = {id(each) for layer in layers for each in layer.parameters()}
    rest = [each for each in model.parameters() if id(each) not in in_layers]
    # A trained model keeps the rest gathered, since its backward pass begins there.
    is_trained = any(each.requires_grad for each in model.parameters())
    for unit in [*layers, model]:
        # One unit at a time, so that neither the host nor the device holds the whole model in 32 bits.
        for each in rest if unit is model else unit.parameters():
            each.data = each.data.to(device).to(torch.float32 if each.requires_grad else compute)
        fully_shard(unit, mesh=mesh, mp_policy=policy, reshard_after_forward=unit is not model or not is_trained)
    return model


@contextmanager
def gathered(model: Any) -> Iterator[None]:
    """Keeps an FSDP2 model whole in every process, so that each may run a different number of forward passes."""
    units = [each for each in model.modules() if isinstance(each, FSDPModule)]
    for unit in units:
        unit.set_reshard_after_forward(False, recurse=False)
        unit.unshard()
    try:
        yield
    finally:
        for unit in units:
            unit.reshard()
            unit.set_reshard_after_forward(unit is not model, recurse=False)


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
