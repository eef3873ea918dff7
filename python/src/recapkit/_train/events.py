"""Sends events to the parent CLI process, as JSON lines on stdout. A prefix tells them apart from other output."""

from __future__ import annotations

import json
import sys
from collections.abc import Mapping
from typing import Any

MARK = "@recapkit "


def emit(event: str, **fields: Any) -> None:
    sys.stdout.write(f"\n{MARK}{json.dumps({'event': event, **fields})}\n")
    sys.stdout.flush()


def notice(message: str) -> None:
    emit("notice", message=message)


def report_row(row: Mapping[str, Any], tokens: Mapping[str, int], fault: tuple[str, str] | None = None) -> None:
    """Reports a row's token count per stage that can use it, and the fault (cause, message) if any stage cannot."""
    failure = fault and {"cause": fault[0], "message": fault[1]}
    emit("row", id=row["id"], place=row["place"], tokens=tokens, fault=failure)
