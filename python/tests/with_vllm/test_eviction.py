"""The plugin in a real vLLM, against a masked pass. A random model writes whole blocks by chance."""

import json
import os
import shutil
from contextlib import contextmanager
from dataclasses import asdict
from random import Random
from types import SimpleNamespace

import pytest
import torch
import vllm
from vllm.exceptions import VLLMValidationError
from vllm.platforms import current_platform
from vllm.v1.attention import selector

from recapkit._errors import RecapkitError
from recapkit._vllm import cache, self_test
from recapkit._vllm.admission import Admission
from recapkit._vllm.config import unsupported
from recapkit._vllm.reference import largest_gap
from recapkit._vllm.tiny_model import WORDS
from recapkit.memento._eviction import NO_EVICTION, Delimiters, Eviction, EvictionRule, hidden_spans

MARKS = Delimiters(0, 1, 2, 3)
END, USER, ASSISTANT = 4, 5, 6
PAGE = 32
PAGE_BYTES = PAGE * 2 * 4 * 64 * 2 * 4
SETTINGS = [*self_test.SETTINGS, Eviction(max_block_tokens=5), Eviction(max_block_tokens=1, mask_delimiters=True)]
SETTINGS += [NO_EVICTION]
# Triton's interpreter takes about a second a step.
TOKENS = 40 if os.environ.get("TRITON_INTERPRET") else 200


@pytest.fixture(scope="module", autouse=True)
def in_this_process():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("VLLM_ENABLE_V1_MULTIPROCESSING", "0")
        yield


@contextmanager
def engine(folder, pages=256, depth=0, **args):
    """`depth` is that of async scheduling, which vLLM turns off on a CPU."""
    stock = current_platform.check_and_update_config

    def configure(config):
        stock(config)
        config.scheduler_config.async_scheduling = depth > 0
        if depth > 2:
            config.scheduler_config.async_scheduling_depth = depth

    size = {"block_size": PAGE, "kv_cache_memory_bytes": pages * PAGE_BYTES, "max_model_len": 2048, "max_num_seqs": 16}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(type(current_platform), "check_and_update_config", staticmethod(configure))
        llm = vllm.LLM(str(folder), dtype="float32", enforce_eager=True, gpu_memory_utilization=0.05, **size | args)
        try:
            yield llm
        finally:
            llm.llm_engine.engine_core.shutdown()


def scheduler_of(llm):
    return llm.llm_engine.engine_core.engine_core.scheduler


def blocks(seed, count, longest=70):
    draw = Random(seed)

    def words(most):
        return draw.choices(range(10, len(WORDS)), k=draw.randint(1, most))

    return [token for _ in range(count) for token in (0, *words(longest), 1, 2, *words(12), 3)]


def prompt_of(seed, count=2):
    """Ends inside a memento, so that a long block is evicted while decoding."""
    return [USER, *range(10, 80), END, ASSISTANT, *blocks(seed, count)[:-1]]


def generate(llm, prompts, settings, max_tokens=TOKENS, **params):
    bias = {0: 3.0, 1: 3.0, 2: 4.0, 3: 4.5}
    every = [
        vllm.SamplingParams(
            **{"logit_bias": bias, "ignore_eos": True, "seed": seed, "logprobs": 3, "max_tokens": max_tokens, **params},
            extra_args=asdict(each),
        )
        for seed, each in enumerate(settings)
    ]
    return llm.generate([{"prompt_token_ids": prompt} for prompt in prompts], every, use_tqdm=False)


def check(model, outputs, settings, record_property):
    evictions = 0
    for output, each in zip(outputs, settings, strict=True):
        prompt, response = output.prompt_token_ids, list(output.outputs[0].token_ids)
        start = prompt.index(ASSISTANT) + 1
        hidden = hidden_spans([*prompt, *response], start, MARKS, each)
        gap = largest_gap(model, output, hidden)
        record_property("gap", gap)
        assert gap < 0.001
        assert not hidden or largest_gap(model, output, []) > 0.1
        evictions += sum(span.after >= len(prompt) for span in hidden)
        rule = EvictionRule(MARKS, each, start)
        for position, token in enumerate([*prompt, *response][start:], start):
            assert position < len(prompt) or rule.forced in (None, token)
            rule.feed(token)
    assert evictions >= 4


CONDITIONS = {
    "a batch": {},
    "async scheduling": {"depth": 2},
    "deep async scheduling": {"depth": 4},
    "chunked prefill": {"max_num_batched_tokens": 37},
    "preemption": {"pages": 20},
    "all at once": {"depth": 2, "max_num_batched_tokens": 37, "pages": 20},
}


@pytest.mark.parametrize("condition", CONDITIONS)
def test_every_setting_matches_a_masked_pass(folder, model, condition, record_property):
    args = CONDITIONS[condition]
    if args.get("depth", 0) > 2 and not hasattr(vllm.config.SchedulerConfig, "async_scheduling_depth"):
        pytest.skip("This vLLM has one depth.")
    with engine(folder, **args) as llm:
        scheduler, preempted = scheduler_of(llm), []
        stock = scheduler._preempt_request
        scheduler._preempt_request = lambda each, *a, **k: (
            preempted.append(each.memento.evicted),
            stock(each, *a, **k),
        )
        outputs = generate(llm, [prompt_of(seed) for seed in range(len(SETTINGS))], SETTINGS)
        check(model, outputs, SETTINGS, record_property)
        assert any(preempted) == ("pages" in args)
        assert ("Async" in type(scheduler).__name__) == ("depth" in args)
        assert scheduler.kv_cache_manager.usage == 0


@pytest.mark.skipif(not os.environ.get("TRITON_INTERPRET"), reason="It needs the GPU model runner.")
def test_a_gpu_attention_backend_matches_a_masked_pass(folder, model, monkeypatch, record_property):
    triton = "vllm.v1.attention.backends.triton_attn.TritonAttentionBackend"
    monkeypatch.setattr(type(current_platform), "get_attn_backend_cls", staticmethod(lambda *_, **__: triton))
    monkeypatch.setattr(selector, "_cached_get_attn_backend", selector._cached_get_attn_backend.__wrapped__)
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda *_: (9, 0))
    monkeypatch.setattr(cache, "move_columns_and_rows", cache.move_rows)
    with engine(folder) as llm:
        outputs = generate(llm, [prompt_of(seed) for seed in range(4)], [Eviction()] * 4, 4, allowed_token_ids=[3])
        check(model, outputs, [Eviction()] * 4, record_property)


def test_a_sequence_may_be_longer_than_the_cache(folder, model):
    with engine(folder, pages=9) as llm:
        long = [ASSISTANT, *blocks(0, 10, longest=100)]
        assert len(long) > 2 * 8 * PAGE
        [output] = generate(llm, [long], [Eviction()], max_tokens=3, prompt_logprobs=0)
        assert largest_gap(model, output, hidden_spans(long, 0, MARKS, Eviction())) < 0.001

        with pytest.raises(VLLMValidationError, match="the cache holds 256"):
            generate(llm, [long], [NO_EVICTION])
        [output] = generate(llm, [long[: 8 * PAGE - 4]], [NO_EVICTION])
        response = output.outputs[0]
        assert (len(response.token_ids), response.finish_reason, response.stop_reason) == (5, "length", "cache_limit")


class TestOneEngine:
    """A process has one engine at a time, so this one ends with the class."""

    @pytest.fixture(scope="class")
    @staticmethod
    def llm(folder):
        with engine(folder) as llm:
            yield llm

    def test_the_prefix_cache_shares_only_what_comes_before_the_first_block(self, llm, model, record_property):
        prompts = [prompt_of(9, 3)] * len(SETTINGS)
        generate(llm, prompts[:2], [Eviction(), NO_EVICTION], max_tokens=1)
        outputs = generate(llm, prompts, SETTINGS)
        check(model, outputs, SETTINGS, record_property)
        assert [each.num_cached_tokens for each in outputs[:-1]] == [2 * PAGE] * (len(SETTINGS) - 1)
        assert outputs[-1].num_cached_tokens > 4 * PAGE

    def test_delimiters_count_only_in_assistant_turns(self, llm, model):
        turns = [[USER, *blocks(1, 1), END], [ASSISTANT, *blocks(2, 1), 0, 50, END], [USER, 2, 51, 3, END], [ASSISTANT]]
        prompt = [token for turn in turns for token in turn] + blocks(3, 1) + [60]
        [output] = generate(llm, [prompt], [Eviction()], max_tokens=1, prompt_logprobs=0)
        first, last = len(turns[0]), sum(map(len, turns))
        hidden = hidden_spans(prompt[: first + len(turns[1])], first, MARKS, Eviction())
        hidden += hidden_spans(prompt, last, MARKS, Eviction())
        assert len(hidden) == 2
        assert largest_gap(model, output, hidden) < 0.001
        assert largest_gap(model, output, hidden_spans(prompt, 0, MARKS, Eviction())) > 0.1

    def test_special_delimiters_stay_in_the_text(self, llm):
        params = vllm.SamplingParams(allowed_token_ids=[MARKS.summary_end], max_tokens=1)
        assert "<|summary_end|>" in llm.generate("w1", params, use_tqdm=False)[0].outputs[0].text

    @pytest.mark.parametrize(
        "bad",
        [
            {"keep_last_n_blocks": -2},
            {"keep_last_n_blocks": "1"},
            {"keep_last_n_blocks": 2**40},
            {"max_block_tokens": 1.5},
            {"mask_delimiters": "no"},
            {"keep_last_block_for_answer": [1]},
            {"restart_mode": True},
            {"assistant_turns": [0, 1]},
            {"assistant_turns": [99]},
        ],
        ids=str,
    )
    def test_a_bad_request_is_refused_by_name_and_the_engine_goes_on(self, llm, bad):
        with pytest.raises(VLLMValidationError, match=next(iter(bad))):
            llm.generate("w1", vllm.SamplingParams(extra_args=bad), use_tqdm=False)
        params = vllm.SamplingParams(max_tokens=1, extra_args={"memento": "anything"})
        assert len(llm.generate("w1", params, use_tqdm=False)[0].outputs[0].token_ids) == 1


def config_of(folder, tmp_path, changes=None, **args):
    shutil.copytree(folder, tmp_path, dirs_exist_ok=True)
    saved = json.loads((folder / "config.json").read_text()) | (changes or {})
    (tmp_path / "config.json").write_text(json.dumps({key: value for key, value in saved.items() if value is not None}))
    return vllm.EngineArgs(str(tmp_path), dtype="float32", max_model_len=256, **args).create_engine_config()


@pytest.mark.parametrize(
    ("changes", "entry", "evicts"),
    [({}, None, True), ({}, False, False), ({"memento": None}, None, False), ({"memento": None}, {}, True)],
)
def test_it_turns_on_for_a_trained_model_or_when_asked(folder, tmp_path, changes, entry, evicts):
    config = config_of(folder, tmp_path, changes, additional_config={} if entry is None else {"memento": entry})
    assert (config.scheduler_config.scheduler_cls is not None) == evicts
    assert config.parallel_config.worker_cls.startswith("recapkit") == evicts


WINDOW = {"use_sliding_window": True, "sliding_window": 64, "layer_types": ["sliding_attention", "full_attention"]}
DRAFTS = {"method": "ngram", "num_speculative_tokens": 2, "prompt_lookup_max": 3}
CONNECTOR = {"kv_connector": "ExampleConnector", "kv_role": "kv_both"}


@pytest.mark.parametrize(
    ("changes", "args", "message"),
    [
        (WINDOW, {}, "sliding-window"),
        ({}, {"speculative_config": DRAFTS}, "speculative decoding"),
        ({}, {"kv_transfer_config": vllm.config.KVTransferConfig(**CONNECTOR)}, "KV connectors"),
        ({}, {"pipeline_parallel_size": 2}, "pipeline parallelism"),
        ({}, {"additional_config": {"memento": {"keep_last": 1}}}, "no setting 'keep_last'"),
        ({}, {"additional_config": {"memento": {"delimiters": ["<a>", 1, 2, 999]}}}, "no single token for <a>, 999"),
    ],
)
def test_what_it_cannot_support_is_refused_at_start_up(folder, tmp_path, changes, args, message):
    with pytest.raises(RecapkitError, match=message):
        config_of(folder, tmp_path, changes, **args)


@pytest.mark.skipif(not hasattr(vllm.envs, "VLLM_USE_RAY_V2_EXECUTOR_BACKEND"), reason="This vLLM has one.")
@pytest.mark.parametrize(("is_v2", "problems"), [(True, 0), (False, 1)])
def test_only_the_ray_executor_that_skips_the_worker_is_refused(folder, tmp_path, monkeypatch, is_v2, problems):
    config = config_of(folder, tmp_path, additional_config={"memento": False})
    config.parallel_config.distributed_executor_backend = "ray"
    monkeypatch.setitem(vars(vllm.envs), "VLLM_USE_RAY_V2_EXECUTOR_BACKEND", is_v2)
    assert len(unsupported(config)) == problems


@pytest.mark.parametrize(
    ("changes", "pages"),
    [({}, 18), ({"data_parallel_rank_local": 0}, 9), ({"distributed_executor_backend": "external_launcher"}, 9)],
    ids=["a server sums both engines' pages", "offline", "torchrun"],
)
def test_a_prompt_must_fit_one_engine_of_two(folder, tmp_path, changes, pages):
    config = config_of(folder, tmp_path, data_parallel_size=2)
    vars(config.parallel_config).update(changes)
    vars(config.cache_config).update(num_gpu_blocks=pages, block_size=PAGE)
    request = SimpleNamespace(sampling_params=vllm.SamplingParams(), resumable=False, prompt_token_ids=[10] * 300)
    with pytest.raises(RecapkitError, match="the cache holds 256"):
        Admission(config).admit(request)


def test_an_unknown_cache_layout_is_refused_at_start_up(folder, monkeypatch):
    monkeypatch.setattr(cache, "move_columns_and_rows", cache.move_rows)
    with pytest.raises(RecapkitError, match="cache layout"), engine(folder):
        pass


def test_the_self_test_fails_when_entries_are_not_moved(monkeypatch):
    monkeypatch.setattr(cache, "move_all", lambda *_: None)
    report = self_test.run_on_tiny_model(dtype="float32")
    assert not report["passed"]
    assert report["gap"] > 1


def test_the_self_test_passes_with_tensor_parallelism(record_property):
    report = self_test.run_on_tiny_model(dtype="float32", tensor_parallel_size=2)
    record_property("gap", report["gap"])
    assert report["passed"]
    assert report["tolerance"] == 0.001
