"""Loads a base model, checks `--trainer-args`, and reports the model's size to the CLI."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import fields
from pathlib import Path
from typing import Any

from recapkit._errors import RecapkitError
from recapkit._train.events import emit
from recapkit._train.hardware import describe_device, uses_bf16
from recapkit._train.job import Job
from recapkit._train.sharding import decoder_layers
from recapkit._train.vllm_support import describe_vllm
from recapkit.memento._model_info import attention_shape

SAMPLING = ("temperature", "top_p", "top_k", "min_p", "typical_p")
# Fields of TRL's configs that have no effect, since our trainers prepare rows and sample rollouts themselves.
IGNORED_ARGS = (  # noqa: SIM905
    "max_length truncation_mode packing packing_strategy assistant_only_loss completion_only_loss "
    "dataset_text_field chat_template_path chat_template_kwargs max_completion_length "
    "top_p top_k min_p repetition_penalty generation_kwargs "
    "vllm_mode vllm_model_impl vllm_enable_sleep_mode vllm_max_model_length vllm_structured_outputs_regex "
    "vllm_server_base_url vllm_server_host vllm_server_port vllm_server_timeout vllm_group_port"
).split()


def load_pretrained(auto_class: Any, base: str, **settings: Any) -> Any:
    try:
        loaded = auto_class.from_pretrained(base, trust_remote_code=False, **settings)
    except (OSError, ValueError) as error:
        reason = str(error).strip().splitlines()[0]
        what = "cannot be loaded" if Path(base).exists() else "is no folder here, and the hub did not give it"
        raise RecapkitError(
            f"--base {base} {what}: {reason}\nName a Hugging Face model or its folder. For a gated one, set HF_TOKEN."
        ) from error
    if defaults := getattr(loaded, "generation_config", None):
        # Some models ship sampling settings with `do_sample` off, which Transformers loads but refuses to save.
        defaults.do_sample = defaults.do_sample or any(getattr(defaults, name) is not None for name in SAMPLING)
        defaults.validate(strict=True)
    return loaded


def check_trainer_args(job: Job) -> None:
    """Runs in the `prepare` step, so that bad arguments fail in a dry run and before an earlier model is replaced."""
    if not job.trainer_args:
        return
    if ignored := sorted(job.trainer_args.keys() & IGNORED_ARGS):
        raise RecapkitError(
            f"--trainer-args: {', '.join(ignored)} would have no effect, since recapkit prepares the rows and draws "
            "the rollouts. For lengths, use --max-tokens."
        )
    if job.trainer_args.get("save_only_model"):
        raise RecapkitError("--trainer-args: with save_only_model, a resumed run would lose its optimiser's state.")
    from trl import GRPOConfig, SFTConfig

    for stage in job.stage_names:
        known = {field.name for field in fields(GRPOConfig if stage == "rl" else SFTConfig)}
        if unknown := sorted(job.trainer_args.keys() - known):
            raise RecapkitError(f"--trainer-args: the trainer of stage {stage} has no field {', '.join(unknown)}.")


def report_model(job: Job, model: Any, max_tokens: int) -> None:
    """Reports the size of `model`, which has its adapters on and may be on the meta device."""
    text = model.config.get_text_config()
    heads, key_heads, head_size = attention_shape(model.config)
    vision = getattr(model.config, "vision_config", None)
    emit(
        "model",
        model={
            "architecture": model.config.model_type,
            "parameters": _count(model.parameters()),
            "trained_parameters": _count(each for each in model.parameters() if each.requires_grad),
            "layer_parameters": max((_count(layer.parameters()) for layer in decoder_layers(model)), default=0),
            "vision_parameters": _count(model.get_encoder(modality="video").parameters()) if vision else 0,
            "layers": text.num_hidden_layers,
            "width": text.hidden_size,
            "inner_width": _inner_width(text),
            "attention_heads": heads,
            "query_width": heads * head_size,
            "kv_width": key_heads * head_size,
            "vision_width": getattr(vision, "embed_dim", None) or getattr(vision, "hidden_size", 0),
            "vocabulary": text.vocab_size,
        },
        device=describe_device(),
        precision="bf16" if uses_bf16(job) else "fp32",
        max_tokens=max_tokens,
        vllm=describe_vllm(job, model.config),
    )


def _count(parameters: Iterable[Any]) -> int:
    return sum(each.numel() for each in parameters)


def _inner_width(text: Any) -> int:
    """The size of the MLP that one token passes through. In a mixture of experts, that is the sum over its experts."""
    dense = getattr(text, "intermediate_size", None) or 4 * text.hidden_size
    experts = getattr(text, "num_experts_per_tok", None) or 1
    return int(experts * (getattr(text, "moe_intermediate_size", None) or dense))
