"""Checks eviction on this machine's hardware against a masked pass, since wrong eviction gives no error."""

from __future__ import annotations

import argparse
import json
import sys
import tempfile
from dataclasses import asdict
from pathlib import Path
from random import Random
from typing import Any

import torch
import vllm
from transformers import AutoModelForCausalLM
from vllm.platforms import current_platform

from recapkit._vllm import register
from recapkit._vllm.reference import largest_gap
from recapkit._vllm.tiny_model import save_tiny_model
from recapkit.memento._eviction import NO_EVICTION, Delimiters, Eviction, hidden_spans

# vLLM's child processes import this module too, and need the plugin.
register()

SETTINGS = [
    Eviction(),
    Eviction(mask_delimiters=True),
    Eviction(keep_last_n_blocks=1),
    Eviction(keep_last_block_for_answer=True),
]
MIN_TOLERANCE = 0.001
# Rounding alone causes a gap, which is measured with eviction off. The tolerance is this many times that gap.
ROUNDING_MARGIN = 3
MAX_TOKENS = 512
# The tiny model takes little memory, since the GPU may be in use.
TINY_MEMORY = {"kv_cache_memory_bytes": 2**26, "gpu_memory_utilization": 0.05}


def main() -> None:
    parser = argparse.ArgumentParser(prog=f"python -m {__spec__.name}", description=__doc__)
    parser.add_argument("--model", help="a memento model; by default a tiny random one is made")
    parser.add_argument("--dtype", default="float32" if current_platform.is_cpu() else "auto")
    parser.add_argument("--tensor-parallel-size", type=int, default=1)
    parser.add_argument("--attention-backend")
    parser.add_argument("--json", action="store_true")
    options = vars(parser.parse_args())
    as_json, model = options.pop("json"), options.pop("model")
    try:
        report = run(model=model, **options) if model else run_on_tiny_model(**options)
    except Exception as error:
        report = {"passed": False, "error": str(error) or type(error).__name__}
    print(json.dumps(report) if as_json else _describe(report), flush=True)
    sys.exit(0 if report["passed"] else 1)


def run_on_tiny_model(**engine_args: Any) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        save_tiny_model(Path(folder))
        return run(model=folder, **TINY_MEMORY, **engine_args)


def run(**engine_args: Any) -> dict[str, Any]:
    on_cpu = {"enforce_eager": True, "kv_cache_memory_bytes": 2**30} if current_platform.is_cpu() else {}
    defaults = {"additional_config": {"memento": {"keep_last_n_blocks": 0}}, "max_model_len": MAX_TOKENS, **on_cpu}
    llm = vllm.LLM(**{**defaults, **engine_args}, max_num_seqs=8, disable_log_stats=True)
    config = llm.llm_engine.vllm_config
    marks = Delimiters(*config.additional_config["memento"]["delimiters"])
    words = [token for token in range(min(5000, config.model_config.get_vocab_size())) if token not in marks]
    prompts = [_prompt(marks, words, Random(seed)) for seed in range(len(SETTINGS))] * 2
    settings = [*SETTINGS, *[NO_EVICTION] * len(SETTINGS)]
    params = [_sampling(marks, each) for each in settings]
    outputs = llm.generate([{"prompt_token_ids": prompt} for prompt in prompts], params, use_tqdm=False)

    model = AutoModelForCausalLM.from_pretrained(engine_args["model"], dtype=config.model_config.dtype)
    gaps = [
        largest_gap(model, output, hidden_spans([*prompt, *output.outputs[0].token_ids], 0, marks, each))
        for output, prompt, each in zip(outputs, prompts, settings)
    ]
    # Unlike Python's, PyTorch's maximum keeps a NaN, which then fails the comparison.
    gap, rounding = torch.tensor(gaps).view(2, -1).amax(1).tolist()
    unmasked_gap = max(largest_gap(model, output, []) for output in outputs[: len(SETTINGS)])
    tolerance = max(MIN_TOLERANCE, ROUNDING_MARGIN * rounding)
    return {
        # The second condition shows that the test could tell eviction from none.
        "passed": gap <= tolerance < unmasked_gap,
        "vllm": vllm.__version__,
        "device": current_platform.device_type,
        "dtype": str(config.model_config.dtype).removeprefix("torch."),
        "gap": gap,
        "unmasked_gap": unmasked_gap,
        "tolerance": tolerance,
    }


def _prompt(marks: Delimiters, words: list[int], random: Random) -> list[int]:
    """Three blocks that span pages. They repeat one phrase, so that a trained model attends to the earlier ones."""
    phrase = random.choices(words, k=random.randint(40, 70))
    tokens = random.choices(words, k=random.randint(5, 20))
    for _ in range(3):
        summary = random.choices(words, k=random.randint(5, 20))
        tokens += [marks.block_start, *phrase, marks.block_end, marks.summary_start, *summary, marks.summary_end]
    # The response ends the last memento, so that eviction is also tested while decoding.
    return tokens[:-1]


def _sampling(marks: Delimiters, eviction: Eviction) -> Any:
    return vllm.SamplingParams(
        allowed_token_ids=[marks.summary_end],
        max_tokens=4,
        logprobs=5,
        prompt_logprobs=0,
        detokenize=False,
        extra_args={**asdict(eviction), "assistant_turns": [0]},
    )


def _describe(report: dict[str, Any]) -> str:
    if "error" in report:
        return f"The self-test could not run: {report['error']}"
    return (
        f"{'Passed' if report['passed'] else 'FAILED'} on vLLM {report['vllm']}, {report['device']}, "
        f"{report['dtype']}. Log-probabilities are within {report['gap']:.2g} of a masked pass, and "
        f"{report['unmasked_gap']:.2g} of an unmasked one. The tolerance, {report['tolerance']:.2g}, must lie between."
    )


if __name__ == "__main__":
    main()
