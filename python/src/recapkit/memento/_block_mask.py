"""Attention under the block mask, without a dense mask or any work for hidden keys.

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

from recapkit.memento._eviction import Hidden

# A kernel that needs an explicit mask gets this many queries at a time.
TILE = 256


class BlockMask:
    """The attention of rows that are packed into one sequence. Each row is given as its length and hidden spans."""

    def __init__(self, rows: Sequence[tuple[int, Sequence[Hidden]]]) -> None:
        stretches = []
        offset = 0
        for length, spans in rows:
            stretches += [(size, keys + offset) for size, keys in _stretches(length, spans)]
            offset += length
        self._sizes = [size for size, _ in stretches]
        self._keys = [keys for _, keys in stretches]
        self._gathered = torch.cat(self._keys) if len(stretches) > len(rows) else None
        self._corner: Tensor | None = None

    def attend(
        self, layer: int, query: Tensor, key: Tensor, value: Tensor, window: int | None, scale: float, dropout: float
    ) -> Tensor:
        """Takes [1, heads, tokens, head size], and returns [1, tokens, heads, head size]."""
        # Gather and split once: with slices, each backward pass would allocate a tensor of the whole length.
        counts = [len(keys) for keys in self._keys]
        keys, values = (self._gather(states, query.shape[1]).split(counts, 2) for states in (key, value))
        sdpa = partial(scaled_dot_product_attention, scale=scale, dropout_p=dropout)
        outputs = []
        for q, k, v, places in zip(query.split(self._sizes, 2), keys, values, self._keys):
            size, count = q.shape[2], k.shape[2]
            slides = window is not None and places[-1] - places[0] >= window
            if size == count and not slides:
                outputs.append(sdpa(q, k, v, is_causal=True))
            elif q.is_cuda and not slides:
                outputs.append(sdpa(q, k, v, causal_lower_right(size, count)))
            else:
                end = count - size
                for tile in q.split(TILE, 2):
                    end += tile.shape[2]
                    mask = _within(window, tile, places[:end]) if window and slides else self._causal(tile, end)
                    seen = slice(end - mask.shape[1], end)
                    outputs.append(sdpa(tile, k[:, :, seen], v[:, :, seen], mask))
        return torch.cat([output.transpose(1, 2) for output in outputs], 1)

    def _gather(self, states: Tensor, heads: int) -> Tensor:
        by_token = states[0].transpose(0, 1)
        if self._gathered is not None:
            self._gathered = self._gathered.to(states.device)
            by_token = by_token.index_select(0, self._gathered)
        if heads > states.shape[1]:
            by_token = by_token.repeat_interleave(heads // states.shape[1], 1)
        return by_token.transpose(0, 1)[None]

    def _causal(self, tile: Tensor, count: int) -> Tensor:
        """Each tile's causal mask is the lower right corner of one cached mask, which all layers share."""
        if self._corner is None:
            width = max(len(keys) for keys in self._keys)
            self._corner = tile.new_full((TILE, width), -torch.inf).triu(width - TILE + 1)
        return self._corner[-tile.shape[2] :, -count:].to(tile.device)


def _stretches(length: int, spans: Sequence[Hidden]) -> Iterator[tuple[int, Tensor]]:
    """Yields each segment's number of queries, and the positions of its visible keys, which end with its own."""
    visible = torch.ones(length, dtype=torch.bool)
    start = 0
    for span in [*spans, Hidden(0, 0, length - 1)]:
        end = span.after + 1
        if start < end:
            yield end - start, visible[:end].nonzero().flatten()
        visible[span.start : span.end] = False
        start = end


def _within(window: int, tile: Tensor, places: Tensor) -> Tensor:
    """A sliding-window mask, starting at the first key in range. Evicted positions still count towards the window."""
    queries = places[-tile.shape[2] :]
    keys = places[places > queries[0] - window]
    distances = queries.to(tile.device)[:, None] - keys.to(tile.device)
    return (distances >= 0) & (distances < window)
