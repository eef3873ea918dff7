"""Moves entries in vLLM's paged KV cache. A slot is a page's number times the page size, plus a place in the page."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

# Copies one layer's entries from the source slots to the target slots. They may overlap, since it reads before it
# writes. A layer's cache has the shape [pages, heads, page size, 2 * head size].
Move = Callable[[Tensor, Tensor, Tensor], None]

# How many entries are copied at once, which bounds the memory that the copy takes.
MOVE_SIZE = 4096


def move_rows(cache: Tensor, source: Tensor, target: Tensor) -> None:
    """The GPU backends keep a token's key and value in one row."""
    size = cache.shape[2]
    cache[target // size, :, target % size] = cache[source // size, :, source % size]


def move_columns_and_rows(cache: Tensor, source: Tensor, target: Tensor) -> None:
    """The CPU backend keeps a page's keys as columns, and then its values as rows."""
    pages, heads, size, _ = cache.shape
    keys, values = cache.view(pages, heads, 2, -1).unbind(2)
    move_rows(keys.view(pages, heads, -1, size).transpose(2, 3), source, target)
    move_rows(values.view(pages, heads, size, -1), source, target)


def move_all(move: Move, caches: list[Tensor], source: np.ndarray, target: np.ndarray) -> None:
    """Entries move down in order, so no part overwrites what a later part has yet to read."""
    for part in to_device(np.stack([source, target]), caches[0].device).split(MOVE_SIZE, 1):
        for cache in caches:
            move(cache, *part)


def find_move(cache: Tensor, write: Callable[[Tensor, Tensor], None]) -> Move | None:
    """Returns the move that agrees with the backend's own writer, which puts fixed entries in the given slots.

    The layout depends on the backend and the hardware, and a wrong move would give no error.
    """
    if cache.dim() != 4:
        return None
    size = cache.shape[2]
    source = torch.arange(size, size + size // 2, device=cache.device)
    target = source - size // 2 + 1

    def written(*writes: Tensor) -> Tensor:
        # The cache itself is not touched, since at start-up its pages may have no memory yet.
        pages = torch.zeros_like(cache[:2])
        for slots in writes:
            write(pages, slots)
        return pages

    expected = written(source, target)
    for move in (move_rows, move_columns_and_rows) if cache.device.type == "cpu" else (move_rows,):
        pages = written(source)
        move(pages, source, target)
        if expected.any() and torch.equal(pages, expected):
            return move
    return None


def to_device(values: np.ndarray, device: torch.device) -> Tensor:
    """A copy from pinned memory does not wait for the GPU, which async scheduling relies on."""
    tensor = torch.from_numpy(values)
    return tensor if device.type == "cpu" else tensor.pin_memory().to(device, non_blocking=True)
