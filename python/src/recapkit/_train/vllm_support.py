"""Finds out whether vLLM can sample a job's rollouts. It does not import vLLM, which takes many seconds."""

from __future__ import annotations

import os
from importlib import metadata
from typing import Any

import torch

from recapkit._train.hardware import has_only_cpus, uses_bf16
from recapkit._train.job import Job


def describe_vllm(job: Job, config: Any) -> dict[str, Any] | None:
    """The `VllmFacts` of sampler.ts. None if vLLM is not installed, or the job has no RL."""
    if "rl" not in job.stage_names:
        return None
    try:
        version = metadata.version("vllm")
    except metadata.PackageNotFoundError:
        return None
    return {
        "version": version,
        "obstacle": _device_obstacle(version) or (_eviction_obstacle(config) if job.task == "memento" else None),
        "cache_bytes_per_token": cache_bytes_per_token(config, 2 if uses_bf16(job) else 4),
        "attention_heads": config.get_text_config().num_attention_heads,
    }


def cache_bytes_per_token(config: Any, value_bytes: int) -> int:
    text = config.get_text_config()
    heads = getattr(text, "num_key_value_heads", None) or text.num_attention_heads
    head_size = getattr(text, "head_dim", None) or text.hidden_size // text.num_attention_heads
    return int(2 * text.num_hidden_layers * heads * head_size * value_bytes)


def _device_obstacle(version: str) -> str | None:
    is_for_cpus = "cpu" in version or os.environ.get("VLLM_TARGET_DEVICE") == "cpu"
    is_usable = has_only_cpus() if is_for_cpus else torch.cuda.is_available()
    return None if is_usable else f"vLLM {version} is not built for the device that the trainer uses"


def _eviction_obstacle(config: Any) -> str | None:
    text = config.get_text_config()
    kinds = getattr(text, "layer_types", None)
    window = getattr(text, "sliding_window", None)
    if "sliding_attention" in kinds if kinds else window and window < text.max_position_embeddings:
        return "vLLM cannot evict in a model with a sliding window"
    return None
