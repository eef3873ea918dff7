"""Real traces through vLLM with the plugin and without, in the same cache. Needs RECAPKIT_TEST_DATA and a build.

python bench/vllm_eviction.py throughput   long rows: tokens a second, and each request's peak in pages
python bench/vllm_eviction.py overhead     rows with nothing to evict, in alternating rounds
python bench/vllm_eviction.py logprobs     the largest gap from a masked pass

The model need not be trained on mementos. It samples at each step, and the row's own token then takes that place.
"""

import argparse
import json
import os
import re
import statistics
import subprocess
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

os.environ |= {"VLLM_ENABLE_V1_MULTIPROCESSING": "0", "VLLM_LOGGING_LEVEL": "ERROR"}

import torch
import vllm
from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer
from vllm.platforms import current_platform
from vllm.triton_utils import HAS_TRITON

from recapkit._vllm import register
from recapkit._vllm.reference import largest_gap
from recapkit._vllm.tiny_model import save_tiny_model
from recapkit.memento._eviction import Delimiters, Eviction, hidden_spans
from recapkit.memento._model_info import DELIMITERS, cache_values_per_token

# Tokens of SmolLM2 that these traces never use.
MARKS = Delimiters(3, 4, 5, 6)
PAGE = 32
llm = None

if not HAS_TRITON:
    from vllm.v1.sample.logits_processor import AdapterLogitsProcessor

    class Replay(AdapterLogitsProcessor):
        """The newer model runner can replay tokens by itself."""

        def is_argmax_invariant(self):
            return False

        def new_req_logits_processor(self, params):
            def replay(generated, logits):
                logits[params.extra_args["replay"][len(generated)]] = 1e4
                return logits

            return replay


def start(options, evicts):
    global llm
    register()
    config = AutoConfig.from_pretrained(options.model)
    layers = config.num_hidden_layers = options.layers or config.num_hidden_layers
    token_bytes = cache_values_per_token(config) * getattr(torch, options.dtype).itemsize
    llm = vllm.LLM(
        options.model,
        dtype=options.dtype,
        max_model_len=options.max_tokens,
        max_num_seqs=256,
        block_size=PAGE,
        kv_cache_memory_bytes=(options.cache_tokens + PAGE) * token_bytes,
        additional_config={"memento": evicts and {"delimiters": list(MARKS)}},
        **({"hf_overrides": {"num_hidden_layers": layers}, "load_format": "dummy"} if options.layers else {}),
        **({"enable_trace_replay": True} if HAS_TRITON else {"logits_processors": [Replay]}),
        **({"enforce_eager": True, "gpu_memory_utilization": 0.1} if current_platform.is_cpu() else {}),
    )


def replay_params(response, **more):
    replay = {"trace_decode_token_ids": response} if HAS_TRITON else {"extra_args": {"replay": response}}
    return vllm.SamplingParams(max_tokens=len(response), ignore_eos=True, **replay, **more)


def run(rows):
    engine = llm.llm_engine
    scheduler = engine.engine_core.engine_core.scheduler
    pages = scheduler.kv_cache_manager.coordinator.single_type_managers[0].req_to_blocks
    llm.reset_prefix_cache()
    for index, (prompt, response) in enumerate(rows):
        engine.add_request(str(index), {"prompt_token_ids": prompt}, replay_params(response, detokenize=False))
    requests = list(scheduler.requests.values())
    peaks, steps, started = dict.fromkeys(scheduler.requests, 0), 0, time.perf_counter()
    while engine.has_unfinished_requests():
        engine.step()
        steps += 1
        for name, held in pages.items():
            peaks[name] = max(peaks[name], len(held) * PAGE)
    seconds = time.perf_counter() - started
    assert [list(each.output_token_ids) for each in requests] == [response for _, response in rows]
    return {
        "rate": sum(len(response) for _, response in rows) / seconds,
        "peak": statistics.mean(peaks.values()),
        "preemptions": sum(each.num_preemptions for each in requests),
        "steps": steps,
    }


def engine(options, evicts):
    return ProcessPoolExecutor(1, get_context("spawn"), start, (options, evicts))


def real_rows(options, least, most):
    """Rows built from the real traces, of `least` to `most` tokens, evenly spaced."""
    with tempfile.TemporaryDirectory() as out:
        traces = Path(os.environ["RECAPKIT_TEST_DATA"], "traces")
        build = ["memento", "build", traces, "--out", out, "--format", "jsonl", "--untagged", "thinking"]
        subprocess.run(["node", Path(__file__).parents[1] / "dist/cli/main.js", *build], capture_output=True)
        with open(Path(out, "data/train.jsonl")) as lines:
            built = list(map(json.loads, lines))
    tokenizer, marks = AutoTokenizer.from_pretrained(options.model), dict(zip(DELIMITERS, MARKS))
    fitting = []
    for row in built:
        messages = [{"role": "user", "content": row["problem"]}]
        prompt = tokenizer.apply_chat_template(messages, add_generation_prompt=True, return_dict=False)
        response = []
        for piece in re.split(f"({'|'.join(map(re.escape, marks))})", row["response"]):
            response += [marks[piece]] if piece in marks else tokenizer.encode(piece, add_special_tokens=False)
        if least <= len(prompt) + len(response) < most:
            fitting.append((prompt, response))
    count = min(options.rows, len(fitting))
    print(f"{count} of the {len(fitting)} rows that have {least} to {most} tokens, on vLLM {vllm.__version__}.")
    return [fitting[int((index + 0.5) * len(fitting) / count)] for index in range(count)]


def throughput(options):
    rows = real_rows(options, options.max_tokens * 3 // 4, options.max_tokens)
    print(f"{sum(len(response) for _, response in rows)} tokens to generate, in a cache of {options.cache_tokens}.")
    results = []
    for name, evicts in (("With the plugin", True), ("Stock", False)):
        with engine(options, evicts) as process:
            results.append(process.submit(run, rows).result())
        line = "{}: {rate:.1f} tokens/s, mean peak {peak:.0f}, {preemptions} preemptions, {steps} steps."
        print(line.format(name, **results[-1]), flush=True)
    ours, stock = results
    print(
        f"{ours['rate'] / stock['rate']:.2f} times the rate, and a peak {stock['peak'] / ours['peak']:.2f} times lower."
    )


def overhead(options):
    rows = [
        (prompt[-32:], [token for token in response if token not in MARKS][:32])
        for prompt, response in real_rows(options, 0, 2**20)
    ]
    with engine(options, True) as ours, engine(options, False) as stock:
        for process in (ours, stock):
            process.submit(run, rows).result()
        ratios = []
        for index in range(options.rounds):
            order = (ours, stock) if index % 2 else (stock, ours)
            rates = {process: process.submit(run, rows).result()["rate"] for process in order}
            ratios.append(rates[ours] / rates[stock])
    low, median, high = statistics.quantiles(ratios)
    print(f"{median:.1%} of stock speed (quartiles {low:.1%} and {high:.1%}), which was {rates[stock]:.0f} tokens/s.")


def logprobs(options):
    """Each row is read as a prompt up to the end of its last memento, which is then decoded."""
    rows = [(len(prompt), prompt + response) for prompt, response in real_rows(options, 0, 4096)]
    cuts = [len(tokens) - tokens[::-1].index(MARKS.summary_end) - 4 for _, tokens in rows]
    start(options, True)
    # Triton's interpreter would take hours over the prompts' log-probabilities.
    wanted = {"logprobs": 5, "prompt_logprobs": None if os.environ.get("TRITON_INTERPRET") else 0}
    outputs = llm.generate(
        [{"prompt_token_ids": tokens[:cut]} for (_, tokens), cut in zip(rows, cuts)],
        [replay_params(tokens[cut : cut + 24], **wanted) for (_, tokens), cut in zip(rows, cuts)],
        use_tqdm=False,
    )
    model = AutoModelForCausalLM.from_pretrained(options.model, dtype=torch.float32)
    spans = [hidden_spans(tokens, prompt_length, MARKS, Eviction()) for prompt_length, tokens in rows]
    masked = max(largest_gap(model, output, hidden) for output, hidden in zip(outputs, spans))
    unmasked = max(largest_gap(model, output, []) for output in outputs)
    print(f"{sum(map(len, spans))} evictions. The gap is {masked:.2g} from a masked pass, and {unmasked:.2g} unmasked.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("measure", choices=["throughput", "overhead", "logprobs"])
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct", help="or `tiny`, the self-test's")
    parser.add_argument("--dtype", default="float32")
    parser.add_argument("--layers", type=int, help="time this many of the model's layers, with random weights")
    parser.add_argument("--rows", type=int, default=8)
    parser.add_argument("--rounds", type=int, default=20)
    parser.add_argument("--max-tokens", type=int, default=8192)
    parser.add_argument("--cache-tokens", type=int, default=16_384)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if options.model == "tiny":
            save_tiny_model(Path(folder))
            options.model = folder
        globals()[options.measure](options)
