"""Finds the assistant's turns in a prompt's tokens, since delimiters count only there.

`test/vectors/assistant-turns.jsonl` checks that this matches the TypeScript code.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Sequence
from functools import cache
from os.path import commonprefix
from typing import Any
from uuid import uuid4


class TurnFinder:
    """Turns are given as a flat list: each finished turn's start and end, and then the last turn's start."""

    def __init__(
        self, text_of: Callable[[int], str], opener: Sequence[int], closer: Sequence[int], end_tokens: Collection[int]
    ) -> None:
        self._text_of = cache(text_of)
        self._opener, self._closer = ("".join(map(text_of, marker)) for marker in (opener, closer))
        self._end_tokens = end_tokens

    def find(self, tokens: Sequence[int]) -> list[int]:
        """A prompt with no turns at all is treated as the start of the assistant's own text."""
        longest = max(1, len(self._opener), len(self._closer))
        turns: list[int] = []
        recent, has_turns = "", False
        for position, token in enumerate(tokens):
            earlier = recent[-longest:]
            recent = earlier + self._text_of(token)
            # Position 0 is excluded, since some models use their end-of-turn token as BOS.
            closes = position > 0 and (token in self._end_tokens or _completes(self._closer, recent, len(earlier)))
            has_turns |= closes
            if closes if len(turns) % 2 else _completes(self._opener, recent, len(earlier)):
                turns.append(position + 1)
        return turns if len(turns) % 2 else [*turns, len(tokens) if has_turns else 0]


def turn_finder(tokenizer: Any, end_tokens: Collection[int]) -> TurnFinder:
    controls = special_ids(tokenizer)

    # Markers are matched without white space, since their tokens may merge with their neighbours. A control token is
    # matched by id, so text that only looks like one cannot open a turn.
    def text_of(token: int) -> str:
        return f"\0{token}\0" if token in controls else re.sub(r"[ \t\r\n\0]", "", tokenizer.decode([token]))

    opener, closer = (tokenizer.encode(marker, add_special_tokens=False) for marker in _turn_markers(tokenizer))
    return TurnFinder(text_of, opener, closer, end_tokens)


def special_ids(tokenizer: Any) -> set[int]:
    return {token for token, added in tokenizer.added_tokens_decoder.items() if added.special}


def _completes(marker: str, recent: str, earlier_length: int) -> bool:
    return marker != "" and marker in recent[max(0, earlier_length - len(marker) + 1) :]


def _turn_markers(tokenizer: Any) -> tuple[str, str]:
    """The text that the chat template puts before and after what an assistant says."""
    contents = [str(uuid4()) for _ in range(3)]
    messages = [{"role": role, "content": text} for role, text in zip(["user", "assistant", "user"], contents)]
    try:
        whole, first = (
            tokenizer.apply_chat_template(turns, tokenize=False, add_generation_prompt=True)
            for turns in (messages, messages[:1])
        )
        _, before_reply, closer, *_ = re.split("|".join(contents), whole)
        shared = commonprefix([before_reply, first.split(contents[0])[1]])  # noqa: RUF071 (these are not paths)
    except Exception:
        # There is no template, or it rejects this conversation. End tokens still close turns.
        return "", ""
    # A think tag, or the start of one that both renderings share, is the assistant's text and not the opener's.
    return re.sub(r"<(?:/?think>.*)?\Z", "", shared, flags=re.DOTALL), closer
