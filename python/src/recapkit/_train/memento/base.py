"""Loads a base model and its tokenizer, and adds the tokens that delimit reasoning blocks and their summaries.

Eviction hides a block from attention once its summary (its "memento") is written. A control run has no mementos.
"""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import torch
from transformers import AddedToken, AutoModelForCausalLM, AutoTokenizer

from recapkit._train.hardware import weight_dtype
from recapkit._train.job import Job
from recapkit._train.memento.chat import PLAIN_TEMPLATE, turn_ending
from recapkit._train.models import load_pretrained
from recapkit.memento._eviction import NO_EVICTION, Eviction
from recapkit.memento._model_info import DELIMITERS, FORMAT_VERSION, saved_eviction, stop_token_ids

# Each delimiter's embedding starts as the mean of these words' embeddings, plus noise, as in the Memento paper.
RELATED_WORDS = [
    ["block", "start", "begin", "section", "step"],
    ["block", "end", "finish", "section", "done"],
    ["summary", "summarize", "brief", "recap", "overview"],
    ["summary", "end", "finish", "done", "complete"],
]
NOISE_STD = 0.01


def load_tokenizer(base: str, job: Job, *, with_delimiters: bool) -> tuple[Any, list[str]]:
    """Returns the tokenizer, and the delimiters that had to be added to it."""
    tokenizer = load_pretrained(AutoTokenizer, base)
    tokenizer.chat_template = job.options["chat_template"] or tokenizer.chat_template
    return tokenizer, prepare_tokenizer(tokenizer, with_delimiters=with_delimiters)


def prepare_tokenizer(tokenizer: Any, *, with_delimiters: bool) -> list[str]:
    tokenizer.chat_template = tokenizer.chat_template or PLAIN_TEMPLATE
    # A base model's EOS token often differs from the token with which its template ends a turn.
    tokenizer.eos_token = tokenizer.convert_ids_to_tokens(turn_ending(tokenizer)[-1])
    vocabulary = tokenizer.get_vocab()
    added = [name for name in DELIMITERS if name not in vocabulary] if with_delimiters else []
    # They are not marked special, since decoding drops special tokens by default.
    tokenizer.add_tokens([AddedToken(name, special=False, normalized=False) for name in added])
    return added


def load_model(base: str, job: Job, tokenizer: Any, added: list[str]) -> Any:
    model = load_pretrained(AutoModelForCausalLM, base, dtype=weight_dtype(job, base))
    prepare_model(model, tokenizer, added, eviction_for(job, model.config), job.seed)
    return model


def prepare_model(model: Any, tokenizer: Any, added: list[str], settings: Eviction, seed: int) -> None:
    add_embeddings(model, tokenizer, added, seed)
    model.generation_config.eos_token_id = sorted(stop_token_ids(model, tokenizer))
    model.config.eos_token_id = tokenizer.eos_token_id
    # These settings are saved because decoding must match training. `max_block_tokens` applies to one run only.
    recorded = ("keep_last_n_blocks", "mask_delimiters", "keep_last_block_for_answer")
    model.config.memento = {"format_version": FORMAT_VERSION, **{name: getattr(settings, name) for name in recorded}}


def eviction_for(job: Job, config: Any) -> Eviction:
    if job.stage_names == ["control"]:
        return NO_EVICTION
    as_trained = saved_eviction(config)
    # A control model records -1 (no eviction), which must not carry over when it is trained further.
    kept = replace(as_trained, keep_last_n_blocks=max(0, as_trained.keep_last_n_blocks))
    return replace(kept, **job.options["eviction"])


@torch.no_grad()
def add_embeddings(model: Any, tokenizer: Any, added: list[str], seed: int) -> None:
    # Many models have spare embedding rows, so the table is never shrunk.
    if len(tokenizer) > model.get_input_embeddings().num_embeddings:
        model.resize_token_embeddings(len(tokenizer), mean_resizing=False)
    random = torch.Generator().manual_seed(seed)
    for table in {id(each.weight): each.weight for each in embedding_layers(model)}.values():
        for name in added:
            words = RELATED_WORDS[DELIMITERS.index(name)]
            vectors = [table[tokenizer.encode(f" {word}", add_special_tokens=False)].float().mean(0) for word in words]
            noise = NOISE_STD * torch.randn(table.shape[1], generator=random)
            table[tokenizer.convert_tokens_to_ids(name)] = torch.stack(vectors).mean(0) + noise


def embedding_layers(model: Any) -> list[Any]:
    return [model.get_input_embeddings(), model.get_output_embeddings()]
