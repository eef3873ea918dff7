"""Block-sparse attention beside the dense mask: the gap in loss and gradients, and the time of both passes.

python bench/block_attention.py [TOKENS], with the train extra. Blocks and mementos have OpenMementos's mean lengths.
"""

import random
import statistics
import sys
import time
from functools import partial
from pathlib import Path

import torch
from torch.nn.functional import scaled_dot_product_attention

sys.path.insert(0, str(Path(__file__).parents[1] / "python/tests"))

from tiny_memento import MARKS, dense_logprobs, dense_visibility, random_row, tiny_model

from recapkit._train.memento.collator import Collator
from recapkit.memento import Eviction
from recapkit.memento._attention import memento_attention
from recapkit.memento._block_mask import BlockMask
from recapkit.memento._eviction import hidden_spans

TOKENS = int(sys.argv[1]) if len(sys.argv) > 1 else 16_000
BLOCK, MEMENTO, PROMPT = 1150, 194, 200
HEADS, HEAD_SIZE = 4, 64
RUNS = 3

draw = random.Random(0)
row = random_row(0, [draw.randint(BLOCK // 2, BLOCK * 3 // 2) for _ in range(TOKENS // 500)], PROMPT, MEMENTO)
row["response_ids"] = row["response_ids"][: TOKENS - PROMPT]
hidden = hidden_spans(row["prompt_ids"] + row["response_ids"], PROMPT, MARKS, Eviction())
visible = dense_visibility(TOKENS, hidden)
print(f"{TOKENS:,} tokens, {len(hidden)} blocks hidden, {visible.sum() / TOKENS**2:.1%} of the matrix visible.")


def compare(title, passes, leaves):
    """Each pass gives a loss. The first is the baseline. They take turns, so that a busy machine slows all alike."""
    seconds, results = {name: [] for name in passes}, {}
    for _ in range(RUNS):
        for name, run in passes.items():
            started = time.perf_counter()
            loss = run()
            gradients = torch.autograd.grad(loss, leaves)
            seconds[name].append(time.perf_counter() - started)
            results[name] = loss.item(), torch.cat([each.flatten() for each in gradients])
    print(f"\n{title}")
    baseline = next(iter(passes))
    for name, (loss, gradient) in results.items():
        took = statistics.median(seconds[name])
        gap = (gradient - results[baseline][1]).norm() / results[baseline][1].norm()
        speed = statistics.median(seconds[baseline]) / took
        print(f"  {name:<18}{took:7.2f} s{speed:6.1f}x   loss {loss:.6f}   gradient gap {gap:.1e}")


torch.manual_seed(0)
states = [torch.randn(1, HEADS, TOKENS, HEAD_SIZE, requires_grad=True) for _ in "qkv"]
stock = partial(scaled_dot_product_attention, *states)
compare(
    f"One attention layer, {HEADS} heads of {HEAD_SIZE}",
    {
        "dense mask": lambda: stock(visible).square().mean(),
        "sparse": lambda: BlockMask([(TOKENS, hidden)]).attend(0, *states, None, HEAD_SIZE**-0.5, 0).square().mean(),
        "causal, no mask": lambda: stock(is_causal=True).square().mean(),
    },
    states,
)

shape = {"hidden_size": HEADS * HEAD_SIZE, "head_dim": HEAD_SIZE, "intermediate_size": 3 * HEADS * HEAD_SIZE}
model = tiny_model(**shape, initializer_range=0.02)


def sparse_loss():
    with memento_attention(model):
        return model(**Collator(MARKS, Eviction())([row])).loss


compare(
    f"A Qwen3 model of 2 layers, {HEADS * HEAD_SIZE} wide",
    {"dense mask": lambda: -dense_logprobs(model, row, hidden).mean(), "sparse": sparse_loss},
    list(model.parameters()),
)
