"""Loads the base video model, and chooses which of its weights are trained."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import torch
from peft import LoraConfig, get_peft_model
from transformers import AutoModelForImageTextToText, AutoProcessor

from recapkit._errors import RecapkitError
from recapkit._train.drama.prompts import PromptEncoder
from recapkit._train.hardware import weight_dtype
from recapkit._train.job import Job
from recapkit._train.models import load_pretrained


def load_prompt_encoder(base: str, job: Job) -> PromptEncoder:
    return PromptEncoder(load_pretrained(AutoProcessor, base), Path(job.options["frames"]))


def load_model(base: str, job: Job, encoder: PromptEncoder) -> Any:
    model = load_pretrained(AutoModelForImageTextToText, base, dtype=weight_dtype(job, base))
    # Generation must stop at the end-of-turn token that training teaches.
    stops = model.generation_config.eos_token_id
    stops = [stops] if isinstance(stops, int) else stops or []
    model.generation_config.eos_token_id = list(dict.fromkeys([*stops, encoder.end_id]))
    return model


def freeze_and_adapt(model: Any, job: Job) -> Any:
    """Freezes the vision encoder and its projection. With LoRA, adapts the language model's linear layers."""
    vision = model.get_encoder(modality="video")
    if vision is model:
        raise RecapkitError(f"--base: no vision encoder is found in a {model.config.model_type} model. Use a Qwen-VL.")
    vision.requires_grad_(False)
    # Checkpointing makes Qwen2.5-VL's patches require a gradient, which would keep the whole encoder's pass.
    vision.forward = torch.no_grad()(vision.forward)
    if not job.lora_rank:
        return model
    excluded = {*vision.modules(), model.get_output_embeddings()}
    layers = [
        name for name, each in model.named_modules() if isinstance(each, torch.nn.Linear) and each not in excluded
    ]
    return get_peft_model(model, LoraConfig(r=job.lora_rank, lora_alpha=2 * job.lora_rank, target_modules=layers))
