from __future__ import annotations

import json
import math
from collections.abc import Mapping
from typing import Any

# The columns that the server reads, under M-Drama's, SAGA's and its own names.
FIELDS = (
    *("answer", "solution", "ground_truth", "q_type", "task_type", "question", "options", "candidates"),
    *("graph", "gt_graph", "video_id", "reference_caption", "caption"),
)


def plain(value: Any) -> Any:
    """Converts a value to JSON types. Trainers read Parquet, so lists arrive as arrays and missing values as NaN."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def reference_of(row: Mapping[str, Any]) -> dict[str, Any]:
    values = {name: plain(row[name]) for name in FIELDS if name in row}
    return {name: value for name, value in values.items() if value is not None}


def merged_reference(truth: Any, row: Mapping[str, Any]) -> dict[str, Any]:
    """Merges a row's reference columns with `truth`, which takes priority: a bare answer, or the output of `pack`."""
    truth = plain(truth)
    try:
        unpacked = json.loads(truth) if isinstance(truth, str) else truth
        own = reference_of(unpacked) if isinstance(unpacked, dict) else {}
    except (ValueError, RecursionError):
        own = {}
    return {**reference_of(row), **(own or {"answer": truth})}


def pack(row: Mapping[str, Any]) -> str:
    """A row's answer, task type and reference as one string, for trainers that pass a reward only the answer.

    >>> pack({"answer": "B", "video_id": "video_00007", "url": "..."})
    '{"answer": "B", "video_id": "video_00007"}'
    """
    return json.dumps(reference_of(row), ensure_ascii=False)
