"""Finds which tokens of a model's reply are its video caption: the text between `<caption>` and `</caption>`."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Callable, Sequence

TAG = re.compile(r"</?(?:caption|think|answer)>", re.IGNORECASE)


def caption_characters(text: str) -> tuple[int, int] | None:
    """The character span of the caption that the reward scores: the first non-empty one. None if it is not closed."""
    tags = list(TAG.finditer(text))
    for tag, following in zip(tags, [*tags[1:], None]):
        end = following.start() if following else len(text)
        if tag[0].lower() == "<caption>" and text[tag.end() : end].strip():
            return (tag.end(), end) if following and following[0].lower() == "</caption>" else None
    return None


def caption_tokens(ids: Sequence[int], decode: Callable[[Sequence[int]], str]) -> range:
    """The indexes of the tokens that overlap the caption, wherever the tokenizer split the tags and characters."""
    text = decode(ids)
    span = caption_characters(text)
    if span is None:
        return range(0)
    start, end = span

    def tokens_covering(characters: int) -> int:
        # Prefixes are compared as text, not by length: a partial UTF-8 character decodes as a different character.
        return bisect_left(range(len(ids)), True, key=lambda count: decode(ids[:count]).startswith(text[:characters]))

    # These count the tokens up to the opening tag's `>` and the closing tag's `<`. Either token may hold caption text.
    opened, closing = tokens_covering(start), tokens_covering(end + 1)
    opening_straddles = decode(ids[:opened]) != text[:start]
    closing_straddles = decode(ids[: closing - 1]) != text[:end]
    return range(opened - opening_straddles, closing - 1 + closing_straddles)
