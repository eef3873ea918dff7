"""Decoding with finished blocks evicted, for Transformers models. It needs the `train` extra."""

from recapkit.memento._eviction import Eviction
from recapkit.memento._generate import Response, generate

__all__ = ["Eviction", "Response", "generate"]
