"""Follows one request's evictions. A position counts every token so far, and a cell only those still in the cache."""

from __future__ import annotations

from collections.abc import Sequence as Tokens

import numpy as np

from recapkit.memento._eviction import Delimiters, Eviction, EvictionRule, HiddenSpan


class Sequence:
    """`turns` are the assistant's turns in the prompt, as `TurnFinder` lists them."""

    def __init__(self, delimiters: Delimiters, settings: Eviction, turns: list[int], prompt: Tokens[int]) -> None:
        # How many tokens have left the cache so far.
        self.evicted = 0
        self._rule = EvictionRule(delimiters, settings, 0)
        self._block_start = delimiters.block_start if settings.keep_last_n_blocks >= 0 else None
        self._first_block: int | None = None
        # Every eviction that the known tokens cause. Those from index `_applied` on have not happened yet.
        self._spans: list[HiddenSpan] = []
        self._applied = 0
        self._length = self._hidden = self._peak = 0
        for start, end in zip(turns[::2], [*turns[1::2], len(prompt)]):
            self._rule.start_turn(start)
            self._length = start
            self.extend(prompt[start:end])

    def extend(self, tokens: Tokens[int]) -> None:
        for token in tokens:
            if token == self._block_start and self._first_block is None:
                self._first_block = self._length
            self._length += 1
            if span := self._rule.feed(token):
                self._spans.append(span)
                self._peak = max(self._peak, self._length - self._hidden)
                self._hidden += span.end - span.start

    @property
    def peak(self) -> int:
        """The most cells that it takes to compute the known tokens from the start."""
        return max(self._peak, self._length - self._hidden)

    def reserve(self, computed: int) -> int:
        """How many free cells to keep for this request when another is admitted.

        It will grow back to about its peak, and preemption is costly, since evicted tokens are computed again too. Once
        it decodes, half of the difference is enough: requests peak at different times.
        """
        if not self._spans:
            return 0
        growth = max(0, self.peak - (computed - self.evicted))
        return growth if computed < self._length - 1 else growth // 2

    def shareable(self, tokens: int) -> int:
        """How many of the first `tokens` other requests may share. Cells from the first block on can move."""
        return tokens if self._first_block is None else min(tokens, self._first_block)

    def chunk(self, computed: int, wanted: int) -> int:
        """How many of the `wanted` next tokens can be fed in one step."""
        # With async scheduling, a token is fed before it is known here. If one that was already fed is still unknown,
        # it may have caused an eviction. The one to be fed may decide whether the next is forced.
        if computed > self._length or (computed == self._length and self._rule.fills_block_within(1)):
            return 0
        if self._applied == len(self._spans):
            return wanted
        return min(wanted, self._spans[self._applied].after + 1 - computed)

    def forced(self, computed: int) -> int | None:
        """The token that must be sampled in the step that brings the request to `computed` tokens."""
        return self._rule.forced if computed == self._length else None

    def evict(self, computed: int) -> tuple[np.ndarray, np.ndarray] | None:
        """Applies the eviction that is due, if any. Returns the cells after the evicted span, and where they go."""
        if self._applied == len(self._spans) or self._spans[self._applied].after >= computed:
            return None
        span = self._spans[self._applied]
        cells = np.arange(span.end, computed) - self.evicted
        self._applied += 1
        self.evicted += span.end - span.start
        return cells, cells - (span.end - span.start)

    def rewind(self) -> None:
        """Starts again after preemption. A memento's entries depend on its block, so every eviction is replayed."""
        self._applied = self.evicted = 0
