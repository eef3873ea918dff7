"""Transformers' DeBERTa classifier as a vLLM pooling model. vLLM's attention kernels lack its relative positions."""

from __future__ import annotations

from collections.abc import Iterable

import torch
from transformers import DebertaV2ForSequenceClassification
from vllm.config import VllmConfig
from vllm.model_executor.layers.pooler import DispatchPooler
from vllm.model_executor.models.interfaces_base import attn_type, default_pooling_type

from .packed import encode_packed


# As an encoder, it gets each sequence whole: vLLM turns chunked prefill and prefix caching off.
@attn_type("encoder_only")
@default_pooling_type(seq_pooling_type="CLS")
class DebertaClassifier(torch.nn.Module):
    is_pooling_model = True

    def __init__(self, *, vllm_config: VllmConfig, prefix: str = "") -> None:
        super().__init__()
        settings = vllm_config.model_config
        if not settings.enforce_eager:
            raise ValueError("Serve DeBERTa with --enforce-eager. A CUDA graph cannot follow its changing shapes.")
        if settings.hf_config.type_vocab_size > 0:
            raise ValueError("This DeBERTa model needs token types, which are not supported. Serve a DeBERTa-v3 model.")
        self.model = DebertaV2ForSequenceClassification(settings.hf_config)
        self.pooler = DispatchPooler.for_seq_cls(settings.pooler_config, classifier=self._logits)

    def _logits(self, first_states: torch.Tensor) -> torch.Tensor:
        pooled = self.model.pooler(first_states.to(self.model.dtype).unsqueeze(1))
        logits: torch.Tensor = self.model.classifier(pooled)
        return logits.float()

    def embed_input_ids(self, input_ids: torch.Tensor) -> torch.Tensor:
        embeddings: torch.Tensor = self.model.get_input_embeddings()(input_ids)
        return embeddings

    def forward(self, input_ids: torch.Tensor, positions: torch.Tensor, **_: object) -> torch.Tensor:
        return encode_packed(self.model.deberta, input_ids, positions)

    def load_weights(self, weights: Iterable[tuple[str, torch.Tensor]]) -> set[str]:
        """Returns the names that were loaded, so that vLLM can refuse a checkpoint that lacks any."""
        missing = self.model.load_state_dict(dict(weights), strict=False).missing_keys
        return {f"model.{name}" for name in self.model.state_dict() if name not in missing}
