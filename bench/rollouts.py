"""RL rollouts from vLLM beside the Transformers loop: tokens a second, and the gap to the trainer's masked pass.

python bench/rollouts.py [--model NAME] [--rollouts 32] [--tokens 64] [--precision bf16]
It needs the train and vllm extras. In a model without delimiters, four common tokens stand in, so that rollouts evict.
"""

import argparse
import json
import sys
import time
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
from datasets import Dataset
from transformers import AutoModelForCausalLM, AutoTokenizer
from trl import GRPOConfig

from recapkit._train.hardware import has_only_cpus
from recapkit._train.memento.chat import prompt_for
from recapkit._train.memento.cispo import SETTINGS, CispoTrainer, RolloutSettings
from recapkit._train.memento.collator import IGNORE_INDEX, Collator
from recapkit.memento._attention import memento_attention
from recapkit.memento._eviction import NO_EVICTION, Delimiters, hidden_spans
from recapkit.memento._model_info import NO_DELIMITERS, delimiter_ids, saved_eviction, stop_token_ids

STAND_INS = [".", " is", " the", ","]
DEFAULT_ROLLOUT_BATCH = 16

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
parser.add_argument("--rollouts", type=int, default=32)
parser.add_argument("--tokens", type=int, default=64, help="room for a rollout after the longest prompt")
parser.add_argument("--precision", choices=["fp32", "bf16"], default="fp32")
given = parser.parse_args()

tokenizer = AutoTokenizer.from_pretrained(given.model)
model = AutoModelForCausalLM.from_pretrained(given.model, dtype=torch.float32)
delimiters = delimiter_ids(tokenizer, required=False)
if delimiters == NO_DELIMITERS:
    delimiters = Delimiters(*(tokenizer.encode(text, add_special_tokens=False)[-1] for text in STAND_INS))
collator = Collator(delimiters, saved_eviction(model.config))
lines = (Path(__file__).parents[1] / "examples/problems.jsonl").read_text().splitlines()
texts = [prompt_for(json.loads(line)["problem"], tokenizer) for line in lines]
problems = tokenizer(texts, add_special_tokens=False)["input_ids"]
prompts = [json.dumps(problems[at * len(problems) // given.rollouts]) for at in range(given.rollouts)]


@torch.no_grad()
def gaps(trainer, scored_by, prompt, reply, logprobs):
    """Each token's distance from the trainer's log-probability."""
    batch = scored_by([{"prompt_ids": prompt, "response_ids": reply}], model.device)
    with trainer.accelerator.autocast():
        own = model(**batch, fused_lm_head=True).log_probs[batch["labels"][:, 1:] != IGNORE_INDEX]
    return (own.cpu() - torch.tensor(logprobs)).abs()


def timed(name, trainer):
    started = time.perf_counter()
    if trainer.use_vllm:
        trainer.vllm_generation.sync_weights()
    # In a training, accelerate puts the model under autocast.
    with nullcontext() if trainer.use_vllm else trainer.accelerator.autocast():
        sampled = trainer._sample_rollouts(prompts, trainer)
    seconds, tokens = time.perf_counter() - started, sum(map(len, sampled["completion_ids"]))
    print(f"{name}: {tokens:,} tokens in {seconds:.1f} s, {tokens / seconds:,.1f} a second", file=sys.stderr)
    return sampled, tokens / seconds


with TemporaryDirectory() as folder, memento_attention(model):
    args = GRPOConfig(
        folder,
        **{**SETTINGS, "beta": 0.0},
        **{"bf16": given.precision == "bf16", "use_cpu": has_only_cpus(), "report_to": []},
        **{"num_generations": given.rollouts, "per_device_train_batch_size": given.rollouts},
    )
    limit = max(map(len, problems)) + given.tokens
    plan = {"gpu_memory_utilization": None if has_only_cpus() else 0.3, "tensor_parallel_size": 1}
    settings = RolloutSettings(collator, stop_token_ids(model, tokenizer), limit, DEFAULT_ROLLOUT_BATCH, plan)
    rows = Dataset.from_dict({"prompt": prompts})
    trainer = CispoTrainer(settings, model=model, processing_class=tokenizer, args=args, train_dataset=rows)
    sampled, vllm_rate = timed("vLLM, with its weight sync", trainer)
    trainer.use_vllm = False
    _, baseline_rate = timed("Transformers", trainer)
    model.eval()
    rollouts = list(zip(sampled["prompt_ids"], sampled["completion_ids"], sampled["logprobs"]))
    masked = torch.cat([gaps(trainer, collator, *rollout) for rollout in rollouts])
    spans = [hidden_spans(reply, 0, delimiters, collator.eviction) for reply in sampled["completion_ids"]]
    unmasked = replace(collator, eviction=NO_EVICTION)
    after_eviction = [
        gaps(trainer, unmasked, *rollout)[hidden[0].after + 2 :] for rollout, hidden in zip(rollouts, spans) if hidden
    ]

result = {
    "vllm_tokens_per_second": vllm_rate,
    "transformers_tokens_per_second": baseline_rate,
    "ratio": vllm_rate / baseline_rate,
    "evictions": sum(map(len, spans)),
    "gap": masked.mean().item(),
    "gap_max": masked.max().item(),
    "unmasked_gap_after_eviction": torch.cat(after_eviction).mean().item() if after_eviction else None,
}
print(json.dumps(result))
