"""Detects the hardware, and chooses the precision for it."""

from __future__ import annotations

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


def weight_dtype(job: Job) -> torch.dtype:
    """Trained weights stay in fp32, since bf16 would round small updates away. LoRA's frozen base can use bf16."""
    return torch.bfloat16 if job.lora_rank and uses_bf16(job) else torch.float32


def describe_device() -> dict[str, Any]:
    if torch.cuda.is_available():
        first = torch.cuda.get_device_properties(0)
        return {"name": first.name, "gpus": torch.cuda.device_count(), "bytes": first.total_memory}
    accelerator = torch.accelerator.current_accelerator(check_available=True)
    return {"name": accelerator.type if accelerator else "CPU", "gpus": 0, "bytes": psutil.virtual_memory().total}


def memory_in_use() -> int:
    return int(torch.cuda.max_memory_allocated() if torch.cuda.is_available() else psutil.Process().memory_info().rss)
