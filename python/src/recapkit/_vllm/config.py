"""Decides whether a vLLM engine evicts, and refuses what eviction does not support."""

from __future__ import annotations

from dataclasses import asdict
from typing import Any

import vllm
from transformers import AutoTokenizer

from recapkit._errors import RecapkitError
from recapkit._vllm import settings
from recapkit._vllm.versions import TURN_OFF
from recapkit.memento._model_info import saved_eviction
from recapkit.memento._turns import special_ids


def resolve(config: Any) -> dict[str, Any] | None:
    """The engine's settings as plain data, which reaches all of its processes. None leaves the engine untouched."""
    model = config.model_config
    entry = config.additional_config.get(settings.KEY) if isinstance(config.additional_config, dict) else None
    if entry is False or model.runner_type != "generate":
        return None
    if entry is None and getattr(model.hf_config, "memento", None) is None:
        return None
    given = settings.read_server_entry(entry)
    eviction = settings.with_overrides(saved_eviction(model.hf_config), given)
    names = settings.read_delimiters(given)
    has_tokenizer = not model.skip_tokenizer_init or any(isinstance(name, str) for name in names)
    tokenizer = load_tokenizer(model) if has_tokenizer else None
    vocabulary = tokenizer.get_vocab() if tokenizer else {}
    ids = [vocabulary.get(name, -1) if isinstance(name, str) else name for name in names]
    missing = [str(name) for name, token in zip(names, ids) if not 0 <= token < model.get_vocab_size()]
    # A control model from `memento train` has an entry that evicts nothing, and no delimiters.
    if missing and not settings.changes_decoding(eviction):
        return None
    if missing:
        raise RecapkitError(
            f"{model.model} is not a memento model: it has no single token for {', '.join(missing)}. "
            f"Make one with `recapkit memento train`. {TURN_OFF}"
        )
    if problems := unsupported(config):
        raise RecapkitError(f"Eviction does not support {'; or '.join(problems)}. {TURN_OFF}")
    return {
        "eviction": asdict(eviction),
        "delimiters": ids,
        "require_assistant_section": settings.read_flag(given, "require_assistant_section", True),
        "has_tokenizer": has_tokenizer,
        "has_special_delimiters": bool(tokenizer and special_ids(tokenizer) & set(ids)),
    }


def load_tokenizer(model: Any) -> Any:
    return AutoTokenizer.from_pretrained(
        model.tokenizer, revision=model.tokenizer_revision, trust_remote_code=model.trust_remote_code
    )


def unsupported(config: Any) -> list[str]:
    model, parallel, cache = config.model_config, config.parallel_config, config.cache_config
    has_window = model.get_sliding_window() or model.attention_chunk_size or model.rswa_window
    context_parallel_size = parallel.decode_context_parallel_size * parallel.prefill_context_parallel_size
    checks = {
        "speculative decoding (leave out --speculative-config)": config.speculative_config,
        "KV connectors or KV offloading (leave out --kv-transfer-config and --kv-offloading-size)": (
            config.kv_transfer_config and config.kv_transfer_config.kv_connector
        ),
        "hybrid or recurrent models": model.is_hybrid or model.is_attention_free,
        "sliding-window models (use llama.cpp)": has_window,
        "ALiBi models": model.uses_alibi,
        "the cache layout of multi-head latent attention": model.use_mla,
        "models that are not causal decoders": model.is_encoder_decoder or model.is_diffusion or model.is_mm_prefix_lm,
        f"the cache layout of --kv-cache-dtype {cache.cache_dtype}": cache.cache_dtype
        not in ("auto", "float16", "bfloat16"),
        "--prefix-match-unit": cache.prefix_match_unit,
        "pipeline parallelism (use --tensor-parallel-size)": parallel.pipeline_parallel_size > 1,
        "context parallelism (use --tensor-parallel-size)": context_parallel_size > 1,
        # It calls the model runner directly, so no worker would move an entry.
        "Ray's compiled-graph executor (unset VLLM_USE_RAY_V2_EXECUTOR_BACKEND)": (
            parallel.use_ray and not getattr(vllm.envs, "VLLM_USE_RAY_V2_EXECUTOR_BACKEND", True)
        ),
        "--scheduler-cls, since it brings its own": config.scheduler_config.scheduler_cls,
        "the Rust front end (unset VLLM_USE_RUST_FRONTEND)": vllm.envs.VLLM_USE_RUST_FRONTEND is not False,
    }
    return [name for name, applies in checks.items() if applies]
