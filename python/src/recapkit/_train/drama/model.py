"""Loads the base video model, and chooses which of its weights are trained."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import torch
from peft import LoraConfig, get_peft_model
from transformers import AutoModelForImageTextToText, AutoProcessor

from recapkit._errors import RecapkitError
from recapkit._train.drama.prompts import Prompter
from recapkit._train.job import Job
from recapkit._train.machine import weight_dtype
from recapkit._train.models import pretrained


def open_prompter(base: str, job: Job) -> Prompter:
    return Prompter(pretrained(AutoProcessor, base), Path(job.options["frames"]))


def open_model(base: str, job: Job, prompter: Prompter) -> Any:
    model = pretrained(AutoModelForImageTextToText, base, dtype=weight_dtype(job))
    # Generation must stop at the end-of-turn token that training teaches.
    stops = model.generation_config.eos_token_id
    stops = [stops] if isinstance(stops, int) else stops or []
    model.generation_config.eos_token_id = list(dict.fromkeys([*stops, prompter.end_id]))
    return model


def for_training(model: Any, job: Job) -> Any:
    """Freezes the vision encoder and its projection. With LoRA, adapts the language model's linear layers."""
    vision = model.get_encoder(modality="video")
    if vision is model:
        raise RecapkitError(f"--base: no vision encoder is found in a {model.config.model_type} model. Use a Qwen-VL.")
    vision.requires_grad_(False)
    if not job.lora_rank:
        return model
    spared = {*vision.modules(), model.get_output_embeddings()}
    layers = [name for name, each in model.named_modules() if isinstance(each, torch.nn.Linear) and each not in spared]
    return get_peft_model(model, LoraConfig(r=job.lora_rank, lora_alpha=2 * job.lora_rank, target_modules=layers))
