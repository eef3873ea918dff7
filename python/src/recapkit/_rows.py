from __future__ import annotations

import json
import math
from collections.abc import Mapping
from typing import Any

# The columns that a response is graded against, as the M-Drama dataset, the SAGA trainer and our server name them.
FIELDS = (  # noqa: SIM905
    "answer solution ground_truth q_type task_type question options candidates "
    "graph gt_graph video_id reference_caption caption"
).split()


def to_jsonable(value: Any) -> Any:
    """Converts a value to JSON types. Trainers read Parquet, so lists arrive as arrays and missing values as NaN."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): to_jsonable(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [to_jsonable(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def reference_columns(row: Mapping[str, Any]) -> dict[str, Any]:
    values = {name: to_jsonable(row[name]) for name in FIELDS if name in row}
    return {name: value for name, value in values.items() if value is not None}


def merged_reference(truth: Any, row: Mapping[str, Any]) -> dict[str, Any]:
    """Merges a row's reference columns with `truth`, which takes priority: a bare answer, or the output of `pack`."""
    truth = to_jsonable(truth)
    try:
        unpacked = json.loads(truth) if isinstance(truth, str) else truth
        packed = reference_columns(unpacked) if isinstance(unpacked, dict) else {}
    except (ValueError, RecursionError):
        packed = {}
    return {**reference_columns(row), **(packed or {"answer": truth})}


def pack(row: Mapping[str, Any]) -> str:
    """Packs a row's `FIELDS` into one string, to use as its answer if a trainer gives rewards no other column.

    >>> pack({"answer": "B", "video_id": "video_00007", "url": "..."})
    '{"answer": "B", "video_id": "video_00007"}'
    """
    return json.dumps(reference_columns(row), ensure_ascii=False)
