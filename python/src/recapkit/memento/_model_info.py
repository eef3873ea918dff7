"""Reads the delimiters, eviction settings, stop tokens and sizes from a model and its tokenizer."""

from __future__ import annotations

from dataclasses import fields
from typing import Any

from recapkit._errors import RecapkitError
from recapkit.memento._eviction import Delimiters, Eviction

DELIMITERS = ["<|block_start|>", "<|block_end|>", "<|summary_start|>", "<|summary_end|>"]
# Used for a model without delimiters. No token has a negative id, so these never match.
NO_DELIMITERS = Delimiters(-1, -2, -3, -4)
# The version of the `memento` entry in config.json.
FORMAT_VERSION = 1


def delimiter_ids(tokenizer: Any, *, required: bool = True) -> Delimiters:
    vocabulary = tokenizer.get_vocab()
    if all(name in vocabulary for name in DELIMITERS):
        return Delimiters(*(vocabulary[name] for name in DELIMITERS))
    if not required:
        return NO_DELIMITERS
    raise RecapkitError(
        f"{tokenizer.name_or_path} is not a memento model: it lacks a token for each of the four delimiters. "
        "Make one with `recapkit memento train`, whose stages 1 and 2 add them."
    )


def saved_eviction(config: Any) -> Eviction:
    saved = getattr(config, "memento", None)
    if saved is None:
        # The Memento paper trained Phi-4 with its delimiters hidden, and its other models with them visible.
        return Eviction(mask_delimiters=config.model_type == "phi3")
    if saved["format_version"] > FORMAT_VERSION:
        raise RecapkitError("This model was trained by a later recapkit. Upgrade it.")
    return Eviction(**{field.name: saved[field.name] for field in fields(Eviction) if field.name in saved})


def stop_token_ids(model: Any, tokenizer: Any) -> set[int]:
    return eos_ids(tokenizer.eos_token_id, model.generation_config.eos_token_id)


def eos_ids(*values: int | list[int] | None) -> set[int]:
    """Joins values of `eos_token_id`, each of which may be one id, a list or None."""
    listed = (value if isinstance(value, list) else [value] for value in values)
    return {token for tokens in listed for token in tokens if token is not None}


def attention_shape(config: Any) -> tuple[int, int, int]:
    """The number of query heads, the number of key heads, and the size of a head."""
    text = config.get_text_config()
    heads = getattr(text, "num_attention_heads", 1)
    size = getattr(text, "head_dim", None) or text.hidden_size // heads
    return heads, getattr(text, "num_key_value_heads", None) or heads, size


def cache_values_per_token(config: Any) -> int:
    """The keys and values that one token adds to the cache, over all layers."""
    _, key_heads, size = attention_shape(config)
    return int(2 * config.get_text_config().num_hidden_layers * key_heads * size)


def context_length(config: Any) -> int:
    return getattr(config.get_text_config(), "max_position_embeddings", None) or 2**31
