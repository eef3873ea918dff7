"""Runs the Python package's parsers for targets/python.js: a line of JSON in, and one out."""

import json
import sys

from recapkit._client import _error_message
from recapkit._rows import merged_reference
from recapkit._train.drama.caption_tokens import caption_characters, caption_tokens


def caption(text: str) -> bool:
    data = text.encode()
    pieces = [data[at : at + 3] for at in range(0, len(data), 3)]
    places = caption_tokens(range(len(pieces)), lambda ids: b"".join(pieces[: len(ids)]).decode(errors="replace"))
    span = caption_characters(text)
    # A last U+FFFD cannot be told from its own first half, which decodes as U+FFFD too.
    if span and text[span[1] - 1] != "\ufffd":
        start, end = (len(text[:side].encode()) for side in span)
        assert places == range(start // 3, (end + 2) // 3), "the tokens are not those of the caption"
    return span is not None


def reference(text: str) -> list[str]:
    merged = merged_reference(text, {"question": "Who?"})
    json.dumps(merged, allow_nan=False)
    return list(merged)


PARSERS = {"caption": caption, "reference": reference, "message": lambda text: _error_message(text) == text}

for line in sys.stdin.buffer:
    name, text = json.loads(line)
    try:
        reply = {"outcome": PARSERS[name](text)}
    except Exception as error:
        reply = {"error": f"{type(error).__name__}: {error}"}
    print(json.dumps(reply), flush=True)
