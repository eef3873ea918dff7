"""Reads the eviction settings of a server and of a request."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import fields, replace
from itertools import pairwise
from typing import Any

from recapkit._errors import RecapkitError
from recapkit.memento._eviction import Eviction
from recapkit.memento._model_info import DELIMITERS

# The key of our entry in vLLM's `additional_config`, and in a request's `extra_args`.
KEY = "memento"
EVICTION_NAMES = [field.name for field in fields(Eviction)]
SERVER_NAMES = [*EVICTION_NAMES, "restart_mode", "require_assistant_section", "delimiters"]
MAX_COUNT = 2**31 - 1


def with_overrides(base: Eviction, given: Mapping[str, Any]) -> Eviction:
    """Other keys of `given` are ignored, since a request may have some for other plugins."""
    if read_flag(given, "restart_mode", False):
        raise RecapkitError("restart_mode is not supported on vLLM. Leave it off, or use llama.cpp.")
    return replace(
        base,
        keep_last_n_blocks=_read_count(given, "keep_last_n_blocks", base.keep_last_n_blocks, least=-1),
        mask_delimiters=read_flag(given, "mask_delimiters", base.mask_delimiters),
        keep_last_block_for_answer=read_flag(given, "keep_last_block_for_answer", base.keep_last_block_for_answer),
        max_block_tokens=_read_count(given, "max_block_tokens", base.max_block_tokens, least=0),
    )


def changes_decoding(settings: Eviction) -> bool:
    return settings.keep_last_n_blocks >= 0 or settings.max_block_tokens > 0


def read_server_entry(entry: Any) -> Mapping[str, Any]:
    if entry is None or entry is True:
        return {}
    if not isinstance(entry, Mapping):
        raise RecapkitError(f'"{KEY}" in --additional-config must be an object, true or false.')
    if unknown := [name for name in entry if name not in SERVER_NAMES]:
        raise RecapkitError(f'"{KEY}" has no setting {unknown[0]!r}. It has {", ".join(SERVER_NAMES)}.')
    return entry


def read_delimiters(given: Mapping[str, Any]) -> list[str | int]:
    names = given.get("delimiters", DELIMITERS)
    is_valid = isinstance(names, list | tuple) and all(type(name) in (str, int) for name in names)
    if not is_valid or len(names) != len(DELIMITERS) or len(set(names)) != len(names):
        raise RecapkitError(f"delimiters must be four different tokens or ids, in the order {' '.join(DELIMITERS)}.")
    return list(names)


def read_turns(given: Mapping[str, Any], prompt_length: int) -> list[int] | None:
    turns = given.get("assistant_turns")
    if turns is None:
        return None
    is_list = isinstance(turns, list | tuple) and len(turns) % 2 == 1 and all(type(each) is int for each in turns)
    if not is_list or any(before > after for before, after in pairwise([0, *turns, prompt_length])):
        raise RecapkitError(
            "assistant_turns must list positions in the prompt, in order: each finished turn's start and end, and then "
            f"the last turn's start. This prompt has {prompt_length:,} tokens."
        )
    return list(turns)


def read_flag(given: Mapping[str, Any], name: str, default: bool) -> bool:
    # vLLM's server turns true and false in `vllm_xargs` into 1 and 0.
    value = given.get(name)
    if value not in (None, 0, 1):
        raise RecapkitError(f"{name} must be true or false.")
    return default if value is None else bool(value)


def _read_count(given: Mapping[str, Any], name: str, default: int, *, least: int) -> int:
    value = given.get(name)
    if value is None:
        return default
    if type(value) is not int or not least <= value <= MAX_COUNT:
        raise RecapkitError(f"{name} must be a whole number from {least} to {MAX_COUNT:,}.")
    return value
