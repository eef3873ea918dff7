"""Plugs our attention function into a stock Transformers model, through `AttentionInterface`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Protocol

import torch
from torch import Tensor
from transformers import AttentionInterface

from recapkit._errors import RecapkitError

# No mask function is registered under this name, so Transformers builds no mask.
ATTENTION = "recapkit_memento"
PLAIN_LAYERS = {"full_attention", "sliding_attention"}


class AttentionBackend(Protocol):
    """Computes one layer's attention. A forward pass gets one as `attender`: a `BlockMask` or an `EvictingCache`."""

    def attend(
        self, layer: int, query: Tensor, key: Tensor, value: Tensor, window: int | None, scale: float, dropout: float
    ) -> Tensor: ...


def model_inputs(rows: Sequence[Sequence[int]], attender: AttentionBackend, device: Any = None) -> dict[str, Any]:
    """Packs rows into one sequence without padding. Each row's positions start at 0."""
    return {
        "input_ids": torch.tensor([[token for row in rows for token in row]], device=device),
        "position_ids": torch.cat([torch.arange(len(row), device=device) for row in rows])[None],
        "attender": attender,
        "use_cache": False,
    }


def require_plain_attention(config: Any) -> None:
    text = config.get_text_config()
    kinds = set(getattr(text, "layer_types", None) or [])
    if not hasattr(text, "num_attention_heads") or hasattr(text, "mamba_d_state") or kinds - PLAIN_LAYERS:
        raise _unsupported(config, "not all of its layers have plain attention")


@contextmanager
def memento_attention(model: Any) -> Iterator[None]:
    """Within this context, the model's attention is computed by the `attender` that each forward pass is given."""
    require_plain_attention(model.config)
    before = model.config._attn_implementation
    model.set_attn_implementation(ATTENTION)
    if model.config._attn_implementation != ATTENTION:
        raise _unsupported(model.config, "its attention cannot be replaced")
    try:
        yield
    finally:
        model.set_attn_implementation(before)


def _attention(
    module: Any, query: Tensor, key: Tensor, value: Tensor, attention_mask: None, **extra: Any
) -> tuple[Tensor, None]:
    if "attender" not in extra:
        raise _unsupported(module.config, "it does not pass our mask on to its layers")
    if extra.get("softcap") is not None or extra.get("s_aux") is not None:
        raise _unsupported(module.config, "its attention has capped scores or sinks")
    attender: AttentionBackend = extra["attender"]
    scale = extra.get("scaling") or query.shape[-1] ** -0.5
    # Under autocast, RoPE leaves queries and keys in a wider dtype than the values.
    query, key = query.to(value.dtype), key.to(value.dtype)
    window, dropout = extra.get("sliding_window"), extra.get("dropout", 0.0)
    return attender.attend(module.layer_idx, query, key, value, window, scale, dropout), None


def _unsupported(config: Any, reason: str) -> RecapkitError:
    return RecapkitError(
        f"A {config.model_type} model cannot have blocks hidden: {reason}. Use one such as Qwen3, Llama or Phi-4."
    )


AttentionInterface.register(ATTENTION, _attention)
