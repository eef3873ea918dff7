"""Counts each row's tokens with the model's processor, and reports the rows that cannot be trained on."""

from __future__ import annotations

import json
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import pyarrow as pa
import torch
from transformers import AutoConfig, AutoModelForImageTextToText

from recapkit._errors import RecapkitError
from recapkit._train.drama.clip import Clip
from recapkit._train.drama.model import freeze_and_adapt, load_prompt_encoder
from recapkit._train.drama.prompts import PromptEncoder
from recapkit._train.events import report_row
from recapkit._train.job import Job
from recapkit._train.models import load_pretrained, report_model

# Each row is stored as a JSON string, since graphs have no fixed schema.
COLUMNS = pa.schema({"row": pa.string()})

Fault = tuple[str, str]  # A cause, such as "too_long", and a message for the user.


def rows_file(job: Job, stage: str) -> str:
    return str(Path(job.work, f"{stage}.arrow"))


def max_tokens_for(job: Job, stage: str) -> int:
    return int(job.options["max_tokens"] or job.options["default_max_tokens"][stage])


def prepare(job: Job) -> None:
    config = load_pretrained(AutoConfig, job.base)
    if getattr(config, "video_token_id", None) is None:
        raise RecapkitError(
            f"--base {job.base} is a {config.model_type} model, which takes no video. "
            "Use a Qwen-VL, such as Qwen/Qwen3-VL-8B-Instruct."
        )
    encoder = load_prompt_encoder(job.base, job)
    limits = {stage: max_tokens_for(job, stage) for stage in job.stage_names}
    with torch.device("meta"):
        report_model(job, freeze_and_adapt(AutoModelForImageTextToText.from_config(config), job), max(limits.values()))

    with ExitStack() as stack:
        files = {stage: stack.enter_context(pa.ipc.new_stream(rows_file(job, stage), COLUMNS)) for stage in limits}
        for row in job.rows():
            lengths, fault = measure(row, encoder, limits, job.options["max_reply_tokens"])
            report_row(row, lengths, fault)
            for stage in lengths:
                files[stage].write_table(pa.table({"row": [json.dumps(row)]}, COLUMNS))


def measure(
    row: Mapping[str, Any], encoder: PromptEncoder, limits: Mapping[str, int], rollout_tokens: int
) -> tuple[dict[str, int], Fault | None]:
    """Returns the row's token count for each stage ("sft", "rl") that can use it, and the fault if a stage cannot."""
    try:
        video = encoder.video_tokens(Clip.of(row))
    except ValueError as error:
        return {}, ("bad_video", f"The model's processor refuses its frames: {error}")
    lengths = {}
    fault = row["fault"] and (row["fault"]["cause"], row["fault"]["message"])
    for stage in row["stages"]:
        text = encoder.text_tokens(row) + (rollout_tokens if stage == "rl" else len(encoder.reply(row)))
        if video + text <= limits[stage]:
            lengths[stage] = video + text
            continue
        room = f" ({rollout_tokens:,} of those are for the rollout)" if stage == "rl" else ""
        fault = fault or (
            "too_long",
            f"For {stage.upper()} it needs {video:,} video tokens and {text:,} text tokens{room}, but the limit is "
            f"{limits[stage]:,}. Raise --max-tokens to {video + text}, or lower --max-frames.",
        )
    only = "".join(f"It is used in {stage.upper()} only. " for stage in lengths)
    return lengths, fault and (fault[0], only + fault[1])
