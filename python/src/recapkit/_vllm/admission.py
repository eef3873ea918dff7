"""Checks each request before it reaches the engine, where an error would stop every other request too."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

from vllm.exceptions import VLLMValidationError

from recapkit._errors import RecapkitError
from recapkit._vllm import settings
from recapkit._vllm.config import load_tokenizer
from recapkit._vllm.sequence import Sequence
from recapkit.memento._eviction import Delimiters, Eviction
from recapkit.memento._model_info import eos_ids
from recapkit.memento._turns import TurnFinder, turn_finder


@contextmanager
def as_bad_request() -> Iterator[None]:
    try:
        yield
    except RecapkitError as error:
        raise VLLMValidationError(str(error)) from None


class Admission:
    def __init__(self, config: Any) -> None:
        self._config = config
        self._own = config.additional_config[settings.KEY]
        self._delimiters = Delimiters(*self._own["delimiters"])

    def admit(self, request: Any) -> None:
        """Stores the request's resolved settings in its `extra_args`, for `sequence_of`."""
        params = request.sampling_params
        if params is None or request.resumable:
            raise RecapkitError("Eviction supports neither pooling nor streaming input.")
        given = params.extra_args or {}
        # A prompt of embeddings has no delimiters.
        prompt = request.prompt_token_ids or [-1] * len(request.prompt_embeds)
        eviction = settings.with_overrides(Eviction(**self._own["eviction"]), given)
        turns = settings.read_turns(given, len(prompt)) or self._find_turns(prompt)
        self._require_fit(Sequence(self._delimiters, eviction, turns, prompt).peak)
        params.extra_args = {**given, settings.KEY: {"eviction": vars(eviction), "turns": turns}}
        if self._own["has_special_delimiters"]:
            params.skip_special_tokens = params.spaces_between_special_tokens = False

    def _find_turns(self, prompt: list[int]) -> list[int]:
        if self._delimiters.block_start not in prompt:
            return [len(prompt)]
        return self._turn_finder.find(prompt) if self._own["require_assistant_section"] else [0]

    @cached_property
    def _turn_finder(self) -> TurnFinder:
        model = self._config.model_config
        tokenizer = load_tokenizer(model) if self._own["has_tokenizer"] else None
        ends = eos_ids(tokenizer and tokenizer.eos_token_id, model.try_get_generation_config().get("eos_token_id"))
        return turn_finder(tokenizer, ends) if tokenizer else TurnFinder(str, [], [], ends)

    def _require_fit(self, peak: int) -> None:
        """vLLM would keep a prompt that can never fit at the head of its queue."""
        cache, engines = self._config.cache_config, _count_engines(self._config.parallel_config)
        # This process has the sum of its engines' pages. Each engine keeps one page for padding.
        cells = (cache.num_gpu_blocks // engines - 1) * cache.block_size
        if peak > cells:
            raise RecapkitError(
                f"The prompt needs {peak:,} tokens of the KV cache at once, and the cache holds {cells:,}. Shorten it."
            )


def _count_engines(parallel: Any) -> int:
    """How many of the data-parallel engines this process sends requests to. Offline, each has a process of its own."""
    if parallel.data_parallel_rank_local is not None or parallel.distributed_executor_backend == "external_launcher":
        return 1
    return int(parallel.data_parallel_size_local if parallel.local_engines_only else parallel.data_parallel_size)


def sequence_of(request: Any, delimiters: Delimiters) -> Sequence:
    """The engine's side of `Admission.admit`."""
    resolved = request.sampling_params.extra_args[settings.KEY]
    return Sequence(delimiters, Eviction(**resolved["eviction"]), resolved["turns"], request.all_token_ids[:])
