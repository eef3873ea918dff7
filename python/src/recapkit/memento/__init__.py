"""Decoding that evicts each reasoning block from the KV cache once it is summarised. It needs the `train` extra."""

from recapkit.memento._eviction import Eviction
from recapkit.memento._generate import Response, generate

__all__ = ["Eviction", "Response", "generate"]
