"""Reads the delimiters, eviction settings, stop tokens and context length from a model and its tokenizer."""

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
    listed = model.generation_config.eos_token_id
    ends = [tokenizer.eos_token_id, *(listed if isinstance(listed, list) else [listed])]
    return {token for token in ends if token is not None}


def context_length(config: Any) -> int:
    return getattr(config.get_text_config(), "max_position_embeddings", None) or 2**31
