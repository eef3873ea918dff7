"""What the trainer tells the command: marked lines of JSON, among whatever the libraries print."""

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


def measured(row: Mapping[str, Any], tokens: Mapping[str, int], fault: tuple[str, str] | None = None) -> None:
    """Accounts for a row: its length in each stage that takes it, and the cause and message if any does not."""
    failure = fault and {"cause": fault[0], "message": fault[1]}
    emit("row", id=row["id"], place=row["place"], tokens=tokens, fault=failure)
