"""Attention in which each reasoning block is evicted (hidden from later tokens) once summarised, with no dense mask.

Between two evictions, every query sees the same earlier tokens. A row is therefore cut into segments at its evictions.
Each is ordinary causal attention over the keys gathered for it, which every SDPA kernel can differentiate.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial

import torch
from torch import Tensor
from torch.nn.attention.bias import causal_lower_right
from torch.nn.functional import scaled_dot_product_attention

from recapkit.memento._eviction import HiddenSpan

# A kernel that needs an explicit mask gets this many queries at a time.
TILE = 256


class BlockMask:
    """The attention of rows that are packed into one sequence. Each row is given as its length and hidden spans."""

    def __init__(self, rows: Sequence[tuple[int, Sequence[HiddenSpan]]]) -> None:
        segments = []
        offset = 0
        for length, spans in rows:
            segments += [(size, keys + offset) for size, keys in _segments(length, spans)]
            offset += length
        self._sizes = [size for size, _ in segments]
        self._key_positions = [keys for _, keys in segments]
        self._gather_index = torch.cat(self._key_positions) if len(segments) > len(rows) else None
        self._causal_cache: Tensor | None = None

    def attend(
        self, layer: int, query: Tensor, key: Tensor, value: Tensor, window: int | None, scale: float, dropout: float
    ) -> Tensor:
        """Takes [1, heads, tokens, head size], and returns [1, tokens, heads, head size]."""
        # Gather and split once: with slices, each backward pass would allocate a tensor of the whole length.
        counts = [len(keys) for keys in self._key_positions]
        keys, values = (self._gather(states, query.shape[1]).split(counts, 2) for states in (key, value))
        sdpa = partial(scaled_dot_product_attention, scale=scale, dropout_p=dropout)
        outputs = []
        for q, k, v, positions in zip(query.split(self._sizes, 2), keys, values, self._key_positions):
            query_count, key_count = q.shape[2], k.shape[2]
            exceeds_window = window is not None and positions[-1] - positions[0] >= window
            if query_count == key_count and not exceeds_window:
                outputs.append(sdpa(q, k, v, is_causal=True))
            elif q.is_cuda and not exceeds_window:
                outputs.append(sdpa(q, k, v, causal_lower_right(query_count, key_count)))
            else:
                end = key_count - query_count
                for tile in q.split(TILE, 2):
                    end += tile.shape[2]
                    mask = (
                        _sliding_window_mask(window, tile, positions[:end])
                        if window and exceeds_window
                        else self._causal_mask(tile, end)
                    )
                    seen = slice(end - mask.shape[1], end)
                    outputs.append(sdpa(tile, k[:, :, seen], v[:, :, seen], mask))
        return torch.cat([output.transpose(1, 2) for output in outputs], 1)

    def _gather(self, states: Tensor, heads: int) -> Tensor:
        by_token = states[0].transpose(0, 1)
        if self._gather_index is not None:
            self._gather_index = self._gather_index.to(states.device)
            by_token = by_token.index_select(0, self._gather_index)
        if heads > states.shape[1]:
            by_token = by_token.repeat_interleave(heads // states.shape[1], 1)
        return by_token.transpose(0, 1)[None]

    def _causal_mask(self, tile: Tensor, count: int) -> Tensor:
        """Each tile's causal mask is the lower right corner of one cached mask, which all layers share."""
        if self._causal_cache is None:
            width = max(len(keys) for keys in self._key_positions)
            self._causal_cache = tile.new_full((TILE, width), -torch.inf).triu(width - TILE + 1)
        return self._causal_cache[-tile.shape[2] :, -count:].to(tile.device)


def _segments(length: int, spans: Sequence[HiddenSpan]) -> Iterator[tuple[int, Tensor]]:
    """Yields each segment's number of queries, and the positions of its visible keys, which end with its own."""
    visible = torch.ones(length, dtype=torch.bool)
    start = 0
    for span in [*spans, HiddenSpan(0, 0, length - 1)]:
        end = span.after + 1
        if start < end:
            yield end - start, visible[:end].nonzero().flatten()
        visible[span.start : span.end] = False
        start = end


def _sliding_window_mask(window: int, tile: Tensor, positions: Tensor) -> Tensor:
    """A sliding-window mask, starting at the first key in range. Evicted positions still count towards the window."""
    queries = positions[-tile.shape[2] :]
    keys = positions[positions > queries[0] - window]
    distances = queries.to(tile.device)[:, None] - keys.to(tile.device)
    return (distances >= 0) & (distances < window)
