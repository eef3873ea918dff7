"""Decides when to evict a block of reasoning, which hides it from attention so that only its summary remains.

`test/vectors/eviction.jsonl` checks that this rule matches the TypeScript one.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple


@dataclass(frozen=True, kw_only=True)
class Eviction:
    """The eviction settings, named as in `recapkit memento generate`."""

    keep_last_n_blocks: int = 0  # How many summarised blocks stay visible. -1 keeps them all.
    mask_delimiters: bool = False  # Also hides a block's own start and end tokens.
    keep_last_block_for_answer: bool = False  # Delays each eviction until the next block starts.
    max_block_tokens: int = 0  # Forces a block to end at this length. 0 is no limit.


NO_EVICTION = Eviction(keep_last_n_blocks=-1)


class Delimiters(NamedTuple):
    block_start: int
    block_end: int
    summary_start: int
    summary_end: int


class HiddenSpan(NamedTuple):
    """The positions in [start, end) are hidden from every token after position `after`."""

    start: int
    end: int
    after: int


class EvictionRule:
    """Reads the assistant's tokens one by one, and says which span to evict when."""

    def __init__(self, delimiters: Delimiters, settings: Eviction, prompt_length: int) -> None:
        self._delimiters = delimiters
        self._settings = settings
        self._position = prompt_length
        self._state = "outside"
        self._start = self._end = 0
        self._finished: deque[tuple[int, int]] = deque()

    @property
    def forced(self) -> int | None:
        """The token that must come next: the block's end delimiter, once the block has reached its limit."""
        return self._delimiters.block_end if self.fills_block_within(0) else None

    def fills_block_within(self, tokens: int) -> bool:
        length = self._position + tokens - self._start - self._settings.mask_delimiters
        return self._state == "block" and 0 < self._settings.max_block_tokens <= length

    def start_turn(self, position: int) -> None:
        """Skips to the assistant's next turn. A block that the last turn left unfinished is never evicted."""
        self._position, self._state = position, "outside"

    def feed(self, token: int) -> HiddenSpan | None:
        position = self._position
        self._position += 1
        is_due = self._advance(token, position)
        if not is_due or not 0 <= self._settings.keep_last_n_blocks < len(self._finished):
            return None
        start, end = self._finished.popleft()
        return HiddenSpan(start, end, position) if start < end else None

    def _advance(self, token: int, position: int) -> bool:
        """Updates the state, and returns whether evictions happen after this token."""
        marks, hides_delimiters = self._delimiters, self._settings.mask_delimiters
        if token == marks.block_start:
            self._state, self._start = "block", position if hides_delimiters else position + 1
            return self._settings.keep_last_block_for_answer
        if token == marks.block_end and self._state == "block":
            self._state, self._end = "after_block", position + 1 if hides_delimiters else position
        elif token == marks.summary_start and self._state in ("block", "after_block"):
            self._state, self._end = "summary", position if self._state == "block" else self._end
        elif token == marks.summary_end and self._state == "summary":
            self._state = "outside"
            self._finished.append((self._start, self._end))
            return not self._settings.keep_last_block_for_answer
        return False


def hidden_spans(
    tokens: Sequence[int], prompt_length: int, delimiters: Delimiters, settings: Eviction
) -> list[HiddenSpan]:
    rule = EvictionRule(delimiters, settings, prompt_length)
    return [span for token in tokens[prompt_length:] if (span := rule.feed(token))]
