"""Detects the hardware, and chooses the precision for it."""

from __future__ import annotations

import sys
from typing import Any

import psutil
import torch

from recapkit._train.job import Job


def has_only_cpus() -> bool:
    return not torch.accelerator.is_available()


def uses_bf16(job: Job) -> bool:
    if job.precision:
        return job.precision == "bf16"
    return torch.cuda.is_available() and torch.cuda.is_bf16_supported(including_emulation=False)


def weight_dtype(job: Job, base: str) -> torch.dtype | str:
    """The type to load `base` in. Trained weights are fp32, since bf16 would round small updates away."""
    if job.lora_rank:
        return torch.bfloat16 if uses_bf16(job) else torch.float32
    # Weights that keep their stored type are mapped from the file, so a machine's processes share one copy.
    is_sharded = any(stage.base == base and stage.sharding == "fsdp" for stage in job.stages.values())
    return "auto" if is_sharded else torch.float32


def describe_device() -> dict[str, Any]:
    host = psutil.virtual_memory().total
    if torch.cuda.is_available():
        gpus = [torch.cuda.get_device_properties(index) for index in range(torch.cuda.device_count())]
        smallest = min(gpus, key=lambda gpu: gpu.total_memory)
        return {"name": smallest.name, "gpus": len(gpus), "bytes": smallest.total_memory, "host_bytes": host}
    accelerator = torch.accelerator.current_accelerator(check_available=True)
    return {"name": accelerator.type if accelerator else "CPU", "gpus": 0, "bytes": host, "host_bytes": host}


def peak_memory() -> int:
    if torch.cuda.is_available():
        return int(torch.cuda.max_memory_allocated())
    if sys.platform == "win32":
        return int(psutil.Process().memory_info().peak_wset)
    import resource

    # Linux counts in kibibytes, and macOS in bytes.
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
