from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from random import Random
from typing import Any

import torch

from recapkit.memento._attention import model_inputs
from recapkit.memento._block_mask import BlockMask
from recapkit.memento._eviction import NO_EVICTION, Delimiters, Eviction, hidden_spans

IGNORE_INDEX = -100


@dataclass(frozen=True)
class Collator:
    """Packs rows into one sequence, with loss on responses only. A block mask hides reasoning once it is summarised."""

    delimiters: Delimiters
    eviction: Eviction
    # The share of rows that get full attention instead of the block mask.
    full_attention_share: float = 0

    def __call__(self, rows: Sequence[Mapping[str, Any]], device: Any = None) -> dict[str, Any]:
        sequences = [row["prompt_ids"] + row["response_ids"] for row in rows]
        spans = [
            (len(tokens), hidden_spans(tokens, len(row["prompt_ids"]), self.delimiters, self._eviction_of(row)))
            for row, tokens in zip(rows, sequences)
        ]
        labels = [label for row in rows for label in [IGNORE_INDEX] * len(row["prompt_ids"]) + row["response_ids"]]
        return {**model_inputs(sequences, BlockMask(spans), device), "labels": torch.tensor([labels], device=device)}

    def _eviction_of(self, row: Mapping[str, Any]) -> Eviction:
        # Seeded by the row's own tokens, so that the choice does not depend on the batch.
        gets_full_attention = Random(str(row["response_ids"][:256])).random() < self.full_attention_share
        return NO_EVICTION if gets_full_attention else self.eviction
