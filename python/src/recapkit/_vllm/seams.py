"""Every private name of vLLM that eviction relies on. Check this file against each new version's source.

The scheduler frees the pages that an eviction empties, and tells the workers to move the later entries down. Attention
then sees a shorter sequence, so no backend needs a mask. RoPE and `num_computed_tokens` keep the original positions.
"""

from __future__ import annotations

import logging
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from importlib import import_module
from typing import Any
from unittest.mock import patch

import numpy as np
import torch
from vllm import EngineArgs, SamplingParams
from vllm.v1.engine.core import EngineCore
from vllm.v1.engine.input_processor import InputProcessor

from recapkit._errors import RecapkitError
from recapkit._vllm import cache
from recapkit._vllm.admission import Admission, as_bad_request, sequence_of
from recapkit._vllm.config import resolve
from recapkit._vllm.settings import KEY, with_overrides
from recapkit._vllm.versions import TURN_OFF
from recapkit.memento._eviction import Delimiters, Eviction

# The mixins below get their base class only at run time.
Mixin: Any = object

WORKERS = {"GpuWorker": "vllm.v1.worker.gpu_worker.Worker", "CpuWorker": "vllm.v1.worker.cpu_worker.CPUWorker"}
# These take a sequence's length from `seq_lens`, and never from its positions.
BACKENDS = ("FLASH_ATTN", "FLASHINFER", "TRITON_ATTN", "CPU_ATTN")
# vLLM wants room for a request of `max_model_len`, which a response that evicts does not need.
MIN_CACHE_TOKENS = 64


@dataclass
class Plan:
    """One step's work for the workers. It travels to them as an attribute of vLLM's `SchedulerOutput`."""

    moves: list[list[np.ndarray]] = field(default_factory=list)  # Source and target slots.
    pages: dict[str, list[int]] = field(default_factory=dict)  # What is left to each request that just evicted.
    evicted: dict[str, int] = field(default_factory=dict)  # Each request's evicted tokens so far.
    forced: dict[str, int] = field(default_factory=dict)


def wrap(owner: Any, name: str, hook: Callable[..., Any]) -> None:
    """Replaces a function or method with `hook`, which gets the original as its first argument."""
    call = partial(hook, getattr(owner, name))
    # A partial is quicker to call, but on a class only a function becomes a method.
    setattr(owner, name, (lambda *args, **kwargs: call(*args, **kwargs)) if isinstance(owner, type) else call)


def install() -> None:
    wrap(EngineArgs, "create_engine_config", _configure)
    wrap(InputProcessor, "process_inputs", _admit)
    wrap(EngineCore, "_initialize_kv_caches", _allow_small_cache)


def _evicts(config: Any) -> bool:
    return bool(config.scheduler_config.scheduler_cls == f"{__name__}.make_scheduler")


def _configure(stock: Any, *args: Any, **kwargs: Any) -> Any:
    config = stock(*args, **kwargs)
    if own := resolve(config):
        worker = config.parallel_config.worker_cls
        if not (names := [name for name, stock_name in WORKERS.items() if stock_name == worker]):
            raise RecapkitError(f"Eviction does not support the worker {worker}. {TURN_OFF}")
        config.additional_config = {**config.additional_config, KEY: own}
        config.scheduler_config.scheduler_cls = f"{__name__}.make_scheduler"
        config.parallel_config.worker_cls = f"{__name__}.{names[0]}"
        # An error from `_admit` comes too late to change a stream's HTTP status.
        wrap(SamplingParams, "from_optional", _check_settings)
        logging.getLogger("vllm.recapkit").info("recapkit evicts finished blocks, with %s", own["eviction"])
    return config


def _admit(stock: Any, processor: Any, *args: Any, **kwargs: Any) -> Any:
    request = stock(processor, *args, **kwargs)
    if _evicts(processor.vllm_config):
        if not hasattr(processor, "memento"):
            processor.memento = Admission(processor.vllm_config)
        with as_bad_request():
            processor.memento.admit(request)
    return request


def _check_settings(stock: Any, *args: Any, **kwargs: Any) -> Any:
    with as_bad_request():
        with_overrides(Eviction(), kwargs.get("extra_args") or {})
    return stock(*args, **kwargs)


def _allow_small_cache(stock: Any, core: Any, config: Any) -> Any:
    if not _evicts(config):
        return stock(core, config)
    utils = import_module("vllm.v1.core.kv_cache_utils")
    name = "_check_enough_kv_cache_memory"
    module = utils if hasattr(utils, name) else import_module("vllm.v1.core.kv_cache_planning")
    stock_check = getattr(module, name)

    def check(*args: Any, **kwargs: Any) -> None:
        with patch.object(config.model_config, "max_model_len", MIN_CACHE_TOKENS):
            stock_check(*args, **kwargs)

    with patch.object(module, name, check):
        return stock(core, config)


def make_scheduler(*, vllm_config: Any, **kwargs: Any) -> Any:
    with patch.object(vllm_config.scheduler_config, "scheduler_cls", None):
        stock = vllm_config.scheduler_config.get_scheduler_cls()
    return type(stock.__name__, (Scheduler, stock), {})(vllm_config=vllm_config, **kwargs)


class Scheduler(Mixin):
    """Goes before vLLM's scheduler, sync or async. Each request carries its `Sequence` as `request.memento`."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        manager = self.kv_cache_manager
        self._group, *others = manager.coordinator.single_type_managers
        if others or type(self._group).__name__ != "FullAttentionManager":
            raise RecapkitError(f"Eviction needs full attention in every layer. {TURN_OFF}")
        self._delimiters = Delimiters(*self.vllm_config.additional_config[KEY]["delimiters"])
        self._pool, self._page = manager.block_pool, self._group.block_size
        self._cells = (self._pool.num_gpu_blocks - 1) * self._page  # vLLM keeps one page for padding.
        # This turns on the only hook for shortening a prefill chunk that every version has.
        self.need_mamba_block_aligned_split = True
        wrap(manager, "allocate_slots", self._allocate)
        wrap(manager, "get_computed_blocks", self._read_prefix)
        wrap(manager.coordinator, "cache_blocks", lambda stock, each, count: stock(each, each.memento.shareable(count)))

    def add_request(self, request: Any) -> None:
        request.memento = sequence_of(request, self._delimiters)
        super().add_request(request)

    def schedule(self, *args: Any, **kwargs: Any) -> Any:
        plan = Plan()
        for request in self.running:
            if cells := request.memento.evict(request.num_computed_tokens):
                self._free_pages(request, cells, plan)
        output = super().schedule(*args, **kwargs)
        for name in output.num_scheduled_tokens:
            request = self.requests[name]
            if evicted := request.memento.evicted:
                plan.evicted[name] = evicted
            if (token := request.memento.forced(request.num_computed_tokens)) is not None:
                plan.forced[name] = token
        output.memento = plan
        return output

    def _free_pages(self, request: Any, cells: tuple[np.ndarray, np.ndarray], plan: Plan) -> None:
        pages = self._group.req_to_blocks[request.request_id]
        ids = np.array([page.block_id for page in pages])
        plan.moves.append([ids[each // self._page] * self._page + each % self._page for each in cells])
        kept = self._pages_for(request.num_computed_tokens - request.memento.evicted)
        self._pool.free_blocks(pages[kept:][::-1])
        del pages[kept:]
        plan.pages[request.request_id] = ids[:kept].tolist()

    def _pages_for(self, cells: int) -> int:
        return int(-(-cells // self._page))

    def _mamba_block_aligned_split(self, request: Any, wanted: int, cached: int = 0, external: int = 0) -> int:
        return int(request.memento.chunk(request.num_computed_tokens + cached + external, wanted))

    def _read_prefix(self, stock: Any, request: Any, *args: Any) -> Any:
        pages, tokens, _ = found = stock(request, *args)
        limit = request.memento.shareable(tokens) // self._page * self._page
        return found if limit >= tokens else (self.kv_cache_manager.truncate_computed_blocks(pages, limit), limit, 0)

    def _allocate(self, stock: Any, request: Any, count: int, **kwargs: Any) -> Any:
        # Most tokens neither need a page nor fill one. Skipping vLLM's work for them pays for the other hooks.
        cells = request.num_computed_tokens - request.memento.evicted + count
        if cells < len(self._group.req_to_blocks.get(request.request_id, ())) * self._page:
            return self.kv_cache_manager.empty_kv_cache_blocks
        if kwargs.pop("full_sequence_must_fit", False) and not self._has_room(request, kwargs["new_computed_blocks"]):
            return None
        request.num_computed_tokens -= request.memento.evicted
        pages = stock(request, count, **kwargs)
        request.num_computed_tokens += request.memento.evicted
        return pages

    def _has_room(self, request: Any, cached: Any) -> bool:
        """Admits by the peak, and not by the length."""
        shared = sum(page.ref_cnt > 0 for page in cached.blocks[0])
        spare = (self._pool.get_num_free_blocks() + shared - self._pages_for(request.memento.peak)) * self._page
        return bool(
            spare >= 0 and spare >= sum(each.memento.reserve(each.num_computed_tokens) for each in self.running)
        )

    def _update_request_with_output(self, request: Any, tokens: list[int], *args: Any, **kwargs: Any) -> Any:
        # This comes first, since vLLM's own method may offer the new token's page to the prefix cache.
        request.memento.extend(tokens)
        tokens, stopped = super()._update_request_with_output(request, tokens, *args, **kwargs)
        if not stopped and request.memento.peak > self._cells:
            request.status, request.stop_reason = type(request.status).FINISHED_LENGTH_CAPPED, "cache_limit"
            stopped = True
        return tokens, stopped

    def _preempt_request(self, request: Any, *args: Any, **kwargs: Any) -> None:
        request.memento.rewind()
        super()._preempt_request(request, *args, **kwargs)


def __getattr__(name: str) -> type:
    """Makes a worker class when vLLM asks for it, since a machine may be able to import only its own."""
    if name not in WORKERS:
        raise AttributeError(name)
    module, _, stock = WORKERS[name].rpartition(".")
    return type(name, (Worker, getattr(import_module(module), stock)), {})


class Worker(Mixin):
    """Goes before vLLM's worker. `V1` and `V2` are vLLM's two model runners; V1 is gone in 0.36."""

    def compile_or_warm_up_model(self) -> Any:
        # Scaling an engine up warms its workers up again.
        if not hasattr(self, "_move"):
            self._install()
        return super().compile_or_warm_up_model()

    def _install(self) -> None:
        runner = self.model_runner
        self._plan = Plan()
        self._undo: list[Callable[[], object]] = []
        self._layers = [
            layer
            for layer in self.vllm_config.compilation_config.static_forward_context.values()
            if hasattr(layer, "kv_cache") and not getattr(layer, "kv_sharing_target_layer_name", None)
        ]
        self._move = self._find_move()
        self._is_v2 = hasattr(runner, "prepare_attn")
        wrap(runner, *(("prepare_attn", self._prepare_v2) if self._is_v2 else ("_prepare_inputs", self._prepare_v1)))
        wrap(runner.sampler, "sample", self._sample)

    @torch.inference_mode()
    def _find_move(self) -> cache.Move:
        layer = self._layers[0]
        backend = layer.get_attn_backend().get_name()
        if backend not in BACKENDS:
            raise RecapkitError(f"Eviction does not support {backend}. Use --attention-backend TRITON_ATTN.")
        shape = (2, layer.kv_cache.shape[-2], layer.num_kv_heads, layer.head_size)
        entries = torch.randn(shape, generator=torch.Generator().manual_seed(0)).to(
            self.device, self.model_config.dtype
        )

        def write(pages: torch.Tensor, slots: torch.Tensor) -> None:
            layer.impl.do_kv_cache_update(layer, *entries[:, : len(slots)], pages, slots)

        if move := cache.find_move(layer.kv_cache, write):
            return move
        raise RecapkitError(
            f"Eviction does not support the cache layout that {backend} uses here. On a CPU with AMX, use "
            "--dtype float32. On a GPU, use --attention-backend TRITON_ATTN."
        )

    @torch.inference_mode()
    def execute_model(self, output: Any) -> Any:
        self._plan = plan = getattr(output, "memento", None) or Plan()  # Warm-up steps have none.
        # The moves come before the step, which may write to the pages that they free.
        if plan.moves:
            slots = map(np.concatenate, zip(*plan.moves))
            cache.move_all(self._move, [layer.kv_cache for layer in self._layers], *slots)
        for name, pages in plan.pages.items():
            if name not in output.preempted_req_ids:
                self._set_pages(name, pages)
        result = super().execute_model(output)
        # The sampler reads the lengths to tell whether a prefill has ended.
        while self._undo:
            self._undo.pop()()
        plan.evicted = {}
        return result

    def sample_tokens(self, *args: Any) -> Any:
        if self._is_v2:
            return super().sample_tokens(*args)
        # V1 samples after every prefill chunk, and then rewinds a seeded generator. On a CPU that stops the engine.
        generators, discarded = self.model_runner.input_batch.generators, self.model_runner.discard_request_mask.np
        unused = {row: generators.pop(row) for row in list(generators) if discarded[row]}
        result = super().sample_tokens(*args)
        generators.update(unused)
        return result

    def _set_pages(self, name: str, pages: list[int]) -> None:
        runner = self.model_runner
        if self._is_v2:
            runner.block_tables.append_block_ids(runner.req_states.req_id_to_index[name], (pages,), overwrite=True)
            return
        runner.requests[name].block_ids[0][:] = pages
        if (row := runner.input_batch.req_id_to_index.get(name)) is not None:
            runner.input_batch.block_table.add_row((pages,), row)

    def _shorten(self, names: list[str], counts: np.ndarray, lengths: torch.Tensor) -> tuple[torch.Tensor, ...]:
        """Subtracts the evicted tokens from the lengths, and returns their number for each request and each token."""
        evicted = np.array([self._plan.evicted.get(name, 0) for name in names], np.int32)
        both = cache.to_device(np.concatenate([evicted, evicted.repeat(counts)]), self.device)
        by_request, by_token = both[: len(names)], both[len(names) :]
        # This is done in place, since CUDA graphs hold the tensor's address.
        lengths[: len(names)].sub_(by_request)
        self._undo.append(lambda: lengths[: len(names)].add_(by_request))
        return torch.from_numpy(evicted), by_token

    def _prepare_v2(self, stock: Any, batch: Any) -> Any:
        if not self._plan.evicted:
            return stock(batch)
        by_request, by_token = self._shorten(batch.req_ids, batch.num_scheduled_tokens, batch.seq_lens)
        positions, bounds = batch.positions, batch.seq_lens_cpu_upper_bound
        batch.positions, batch.seq_lens_cpu_upper_bound = positions.clone(), bounds.clone()
        batch.positions[: len(by_token)] -= by_token
        batch.seq_lens_cpu_upper_bound[: len(by_request)] -= by_request
        self._undo.append(lambda: setattr(batch, "seq_lens_cpu_upper_bound", bounds))
        tables_and_slots = stock(batch)
        batch.positions = positions
        return tables_and_slots

    def _prepare_v1(self, stock: Any, output: Any, counts: np.ndarray) -> Any:
        result, runner = stock(output, counts), self.model_runner
        if self._plan.evicted:
            by_request, by_token = self._shorten(runner.input_batch.req_ids, counts, runner.seq_lens)
            rows, cells = len(by_request), runner.positions[: len(by_token)] - by_token
            runner.optimistic_seq_lens_cpu[:rows] -= by_request
            runner.input_batch.block_table.compute_slot_mapping(rows, runner.query_start_loc.gpu[: rows + 1], cells)
        return result

    def _sample(self, stock: Any, *args: Any, **kwargs: Any) -> Any:
        """A forced token replaces the sampled one, so it gets the model's own log-probability."""
        sampled, runner = stock(*args, **kwargs), self.model_runner
        for name, token in self._plan.forced.items():
            if self._is_v2:
                rows = np.flatnonzero(args[3] == runner.req_states.req_id_to_index[name]).tolist()
            else:
                rows = [runner.input_batch.req_id_to_index[name]]
            for row in rows:
                sampled[0][row].fill_(token)
        return sampled
