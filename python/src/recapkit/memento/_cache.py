"""A KV cache whose cells, one per token, are freed and reused. Attention ignores key order, so nothing has to move."""

from __future__ import annotations

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.functional import pad, scaled_dot_product_attention
from torch.nn.utils.rnn import pad_sequence

from recapkit.memento._block_mask import BlockMask
from recapkit.memento._eviction import HiddenSpan

FREE = -1
GROWTH_CELLS = 128


class EvictingCache:
    """The first forward pass takes the packed prompts. Each later one takes a token per row, after `allocate`."""

    def __init__(self, prompt_lengths: Sequence[int], device: torch.device) -> None:
        self._prompt_lengths = list(prompt_lengths)
        self._prompt_mask: BlockMask | None = BlockMask([(length, []) for length in prompt_lengths])
        counted = [torch.arange(length, device=device) for length in prompt_lengths]
        # The position of the token in each cell, as [rows, cells].
        self._positions = pad_sequence(counted, batch_first=True, padding_value=FREE)
        # Keys and values, as [rows, heads, cells, size].
        self._layers: dict[int, list[Tensor]] = {}

    def allocate(self, positions: Tensor) -> None:
        """Assigns each row's next token to its first free cell, and grows the cache if a row has none."""
        self._prompt_mask = None
        if not (self._positions == FREE).any(1).all():
            self._positions = pad(self._positions, (0, GROWTH_CELLS), value=FREE)
            for layer, states in self._layers.items():
                self._layers[layer] = [pad(each, (0, 0, 0, GROWTH_CELLS)) for each in states]
        self._newest = (torch.arange(len(positions), device=positions.device), self._positions.argmin(1))
        self._positions[self._newest] = positions

    def evict(self, row: int, span: HiddenSpan) -> None:
        cells = self._positions[row]
        cells[(cells >= span.start) & (cells < span.end)] = FREE

    def keep_rows(self, rows: list[int]) -> None:
        self._positions = self._positions[rows]
        for layer, states in self._layers.items():
            self._layers[layer] = [each[rows] for each in states]

    def attend(
        self, layer: int, query: Tensor, key: Tensor, value: Tensor, window: int | None, scale: float, dropout: float
    ) -> Tensor:
        if self._prompt_mask:
            self._layers[layer] = [self._by_row(key), self._by_row(value)]
            return self._prompt_mask.attend(layer, query, key, value, window, scale, dropout)
        keys, values = self._layers[layer]
        rows, cells = (index.to(keys.device) for index in self._newest)
        keys[rows, :, cells], values[rows, :, cells] = key[:, :, 0], value[:, :, 0]
        seen = self._positions != FREE
        if window:
            seen &= self._positions[self._newest][:, None] - self._positions < window
        # Query heads that share a KV head are treated as several queries, so that the cache is not copied per head.
        grouped = query.reshape(len(rows), keys.shape[1], -1, query.shape[-1])
        output = scaled_dot_product_attention(grouped, keys, values, seen[:, None, None].to(keys.device), scale=scale)
        return output.reshape(len(rows), 1, query.shape[1], -1)

    def _by_row(self, states: Tensor) -> Tensor:
        rows = states[0].transpose(0, 1).split(self._prompt_lengths)
        return pad_sequence(list(rows), batch_first=True).transpose(1, 2).contiguous()
