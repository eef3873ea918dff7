"""Finds out whether vLLM can sample a job's rollouts. It does not import vLLM, which takes many seconds."""

from __future__ import annotations

import os
from importlib import metadata
from typing import Any

import torch

from recapkit._train.hardware import has_only_cpus, uses_bf16
from recapkit._train.job import Job, Stage
from recapkit._vllm.versions import TESTED, is_tested
from recapkit.memento._model_info import cache_values_per_token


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
        "obstacle": _obstacle(version, job, config),
        "cache_bytes_per_token": cache_values_per_token(config) * (2 if uses_bf16(job) else 4),
        "attention_heads": config.get_text_config().num_attention_heads,
    }


def vllm_plan(stage: Stage) -> dict[str, Any] | None:
    """The stage's `SamplerPlan`, if vLLM is to sample."""
    return stage.sampler if stage.sampler and stage.sampler["engine"] == "vllm" else None


def _obstacle(version: str, job: Job, config: Any) -> str | None:
    is_for_cpus = "cpu" in version or os.environ.get("VLLM_TARGET_DEVICE") == "cpu"
    if not (has_only_cpus() if is_for_cpus else torch.cuda.is_available()):
        return f"vLLM {version} is not built for the device that the trainer uses"
    if not is_tested(version):
        return f"vLLM {version} is not one of the tested versions ({', '.join(TESTED)})"
    if job.task == "memento" and _has_sliding_window(config.get_text_config()):
        return "vLLM cannot evict in a model with a sliding window"
    if job.task == "drama" and config.model_type.startswith("qwen3") and version.startswith("0.32."):
        return f"vLLM {version} cannot read a Qwen3 model's video with the trainer's version of Transformers"
    return None


def _has_sliding_window(config: Any) -> bool:
    kinds = getattr(config, "layer_types", None)
    return "sliding_attention" in kinds if kinds else bool(getattr(config, "sliding_window", None))
