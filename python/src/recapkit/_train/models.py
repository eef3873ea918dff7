"""Opening a base model, and telling the command its size."""

from __future__ import annotations

from typing import Any

from recapkit._errors import RecapkitError
from recapkit._train.events import emit
from recapkit._train.job import Job
from recapkit._train.machine import describe_device, uses_bf16


def pretrained(auto_class: Any, base: str, **settings: Any) -> Any:
    try:
        return auto_class.from_pretrained(base, trust_remote_code=False, **settings)
    except (OSError, ValueError) as error:
        reason = str(error).strip().splitlines()[0]
        raise RecapkitError(
            f"--base {base} cannot be loaded: {reason}\n"
            "Name a Hugging Face model or its folder. For a gated one, set HF_TOKEN."
        ) from error


def report_model(job: Job, model: Any, max_tokens: int) -> None:
    """`model` is as it will be trained, with its adapters, but may be on the meta device."""
    text = model.config.get_text_config()
    head_size = getattr(text, "head_dim", None) or text.hidden_size // text.num_attention_heads
    emit(
        "model",
        model={
            "architecture": model.config.model_type,
            "parameters": sum(each.numel() for each in model.parameters()),
            "trained_parameters": sum(each.numel() for each in model.parameters() if each.requires_grad),
            "layers": text.num_hidden_layers,
            "width": text.hidden_size,
            "inner_width": getattr(text, "intermediate_size", None) or 4 * text.hidden_size,
            "kv_width": head_size * (getattr(text, "num_key_value_heads", None) or text.num_attention_heads),
            "vocabulary": text.vocab_size,
        },
        device=describe_device(),
        precision="bf16" if uses_bf16(job) else "fp32",
        max_tokens=max_tokens,
    )
