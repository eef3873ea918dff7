"""For verl's SFT: `data.custom_cls.path=pkg://recapkit.trainers.verl data.custom_cls.name=VideoDataset`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import pyarrow.parquet as pq
import torch

from recapkit._caption_first import remove_think_prefill
from recapkit._errors import RecapkitError
from recapkit.trainers._video import encode_rows

__all__ = ["VideoDataset"]


class VideoDataset(torch.utils.data.Dataset[dict[str, Any]]):
    """The rows of `drama export --to verl`. verl's own loader drops the frames' times, and fails with Qwen3-VL."""

    def __init__(
        self,
        parquet_files: str | Sequence[str],
        tokenizer: Any,
        config: Mapping[str, Any],
        processor: Any,
        max_samples: int = -1,
    ) -> None:
        if config["pad_mode"] != "no_padding":
            raise RecapkitError("VideoDataset does not pad. Leave data.pad_mode at no_padding.")
        files = [parquet_files] if isinstance(parquet_files, str) else parquet_files
        rows = [row for file in files for row in pq.read_table(file).to_pylist()]
        self._rows = rows[:max_samples] if max_samples > 0 else rows
        self._processor = processor
        self._max_length = config["max_length"]
        remove_think_prefill(processor)

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, index: int) -> dict[str, Any]:
        row = self._rows[index]
        turns = [{"role": turn["role"], "content": _parts(turn["content"])} for turn in row["messages"]]
        batch, is_reply = encode_rows(self._processor, [(turns, row["videos"][0])])
        [ids] = batch["input_ids"]
        if len(ids) > self._max_length:
            raise RecapkitError(f"Row {index + 1} has {len(ids)} tokens. Raise data.max_length to that.")
        # verl attaches the model's `get_rope_index` to the processor.
        positions, _ = self._processor.get_rope_index(**batch)
        per_token = ("input_ids", "attention_mask", "mm_token_type_ids")
        return {
            "input_ids": ids,
            "position_ids": torch.cat([torch.arange(len(ids))[None], positions[:, 0]]),
            "loss_mask": is_reply[0].long(),
            "multi_modal_inputs": {name: value for name, value in batch.items() if name not in per_token},
        }


def _parts(content: str) -> list[dict[str, str]]:
    text = content.removeprefix("<video>")
    return [{"type": "video"}] * (text != content) + [{"type": "text", "text": text}]
