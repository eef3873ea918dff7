"""Tokenises the rows, and reports those that cannot be trained on.

A row's `response` has a summary (a "memento") after each reasoning block. `plain`, for the control run, has none.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa
import torch
from transformers import AutoConfig, AutoModelForCausalLM

from recapkit._errors import RecapkitError
from recapkit._train.events import notice, report_row
from recapkit._train.job import Job
from recapkit._train.memento.base import load_tokenizer
from recapkit._train.memento.chat import PLAIN_TEMPLATE, continuation, control_token_finder, prompt_for, turn_ending
from recapkit._train.memento.lora import with_adapters
from recapkit._train.models import load_pretrained, report_model
from recapkit.memento._attention import require_plain_attention
from recapkit.memento._decode import require_static_rope
from recapkit.memento._model_info import context_length, delimiter_ids

ROWS_FILE = "rows.arrow"
COLUMNS = pa.schema(
    {"prompt_ids": pa.list_(pa.int32()), "response_ids": pa.list_(pa.int32()), "reference": pa.string()}
)
CHUNK_ROWS = 256


def max_tokens_for(job: Job, config: Any) -> int:
    paper = job.options["default_max_tokens"][job.stage_names[0]]
    return int(job.options["max_tokens"] or min(paper, context_length(config)))


def prepare(job: Job) -> None:
    config = load_pretrained(AutoConfig, job.base)
    require_plain_attention(config)
    if job.stage_names == ["rl"]:
        require_static_rope(config)
    max_tokens = max_tokens_for(job, config)
    if max_tokens > context_length(config):
        notice(f"Warning: the model was trained for {context_length(config):,} tokens, and --max-tokens is higher.")
    encoder = RowEncoder(job, max_tokens)
    if encoder.tokenizer.chat_template == PLAIN_TEMPLATE:
        notice("The model has no chat template of its own, so it gets a plain one.")
    with torch.device("meta"):
        try:
            model = AutoModelForCausalLM.from_config(config)
        except ValueError as error:
            raise RecapkitError(
                f"--base {job.base} is a {config.model_type} model, not one that writes text."
            ) from error
        model.resize_token_embeddings(
            max(len(encoder.tokenizer), model.get_input_embeddings().num_embeddings), None, False
        )
        report_model(job, with_adapters(model, job, encoder.tokenizer), max_tokens)

    rows = job.rows()
    with pa.ipc.new_stream(str(Path(job.work, ROWS_FILE)), COLUMNS) as file:
        while chunk := list(islice(rows, CHUNK_ROWS)):
            file.write_table(pa.Table.from_pylist(list(encoder.encode(chunk)), COLUMNS))


class RowEncoder:
    def __init__(self, job: Job, max_tokens: int) -> None:
        self._stages = job.stage_names
        self._max_tokens = max_tokens
        self._is_rl, self._is_control = self._stages == ["rl"], self._stages == ["control"]
        # A control run's lengths are measured with the mementos in, so that it drops the same rows as a memento run.
        self._memento_tokenizer, _ = load_tokenizer(job.base, job, with_delimiters=not self._is_rl)
        delimiter_ids(self._memento_tokenizer)  # Raises if the tokenizer lacks the delimiters.
        self.tokenizer = (
            load_tokenizer(job.base, job, with_delimiters=False)[0] if self._is_control else self._memento_tokenizer
        )
        self._ending = turn_ending(self.tokenizer)
        self._find_control_token = control_token_finder(self.tokenizer)

    def encode(self, rows: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
        prompts = [prompt_for(row["problem"], self.tokenizer) for row in rows]

        def responses(tokenizer: Any, field: str) -> list[list[int]]:
            texts = [continuation(prompt, row[field]) for prompt, row in zip(prompts, rows)]
            return [ids + self._ending for ids in _ids(tokenizer, texts)]

        mementos: list[list[int]] = (
            [[] for _ in rows] if self._is_rl else responses(self._memento_tokenizer, "response")
        )
        trained = responses(self.tokenizer, "plain") if self._is_control else mementos
        for row, prompt, memento, response in zip(rows, _ids(self.tokenizer, prompts), mementos, trained):
            fault = self._special_token_fault(row) or self._length_fault(len(prompt), len(memento))
            length = self._max_tokens if self._is_rl else len(prompt) + len(response)
            report_row(row, {} if fault else dict.fromkeys(self._stages, length), fault)
            if not fault:
                yield {"prompt_ids": prompt, "response_ids": response, "reference": row.get("reference")}

    def _special_token_fault(self, row: dict[str, Any]) -> tuple[str, str] | None:
        found = self._find_control_token(row["problem"] + row.get("response", ""))
        message = f"It holds {found}, which the model would take for its own control token. Remove that from the text."
        return ("control_token", message) if found else None

    def _length_fault(self, prompt: int, response: int) -> tuple[str, str] | None:
        limit = f"the limit of {self._max_tokens:,}. Raise --max-tokens if the model and the memory allow."
        if self._is_rl and 2 * prompt > self._max_tokens:
            return "too_long", f"Its prompt has {prompt:,} tokens, which is over half of {limit}"
        if prompt + response > self._max_tokens:
            return "too_long", f"With its mementos it has {prompt + response:,} tokens, which is over {limit}"
        return None


def _ids(tokenizer: Any, texts: list[str]) -> list[list[int]]:
    return list(tokenizer(texts, add_special_tokens=False, return_attention_mask=False, verbose=False)["input_ids"])
