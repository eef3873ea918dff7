"""Classifies pairs with Transformers in float32, for bench/classify.js and the tests to compare with.

Usage: classify_peer.py MODEL THREADS < pairs.json
"""

import json
import resource
import sys
import time

import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

# A larger batch has more padding, and a smaller one repeats the position projections more often.
BATCH = 16


def main(name: str, threads: int) -> None:
    pairs = json.load(sys.stdin)
    torch.set_num_threads(threads)
    tokenizer = AutoTokenizer.from_pretrained(name)
    model = AutoModelForSequenceClassification.from_pretrained(name, dtype=torch.float32).eval()
    places = {label.lower(): place for place, label in model.config.id2label.items()}

    def classify(batch: list[list[int]]) -> list[dict[str, float]]:
        with torch.inference_mode():
            rows = model(**tokenizer.pad({"input_ids": batch}, return_tensors="pt")).logits.softmax(-1).tolist()
        return [{label: row[places[label]] for label in ("entailment", "contradiction")} for row in rows]

    classify([tokenizer("It is ready.", "It works.").input_ids])
    started, cpu_started = time.perf_counter(), time.process_time()
    ids = [
        tokenizer(pair["premise"], pair["hypothesis"], truncation="only_first", max_length=512).input_ids
        for pair in pairs
    ]
    order = sorted(range(len(ids)), key=lambda index: len(ids[index]))
    inferences: dict[int, dict[str, float]] = {}
    for start in range(0, len(order), BATCH):
        batch = order[start : start + BATCH]
        inferences.update(zip(batch, classify([ids[index] for index in batch]), strict=True))
    result = {
        "seconds": time.perf_counter() - started,
        "cpuSeconds": time.process_time() - cpu_started,
        "peakBytes": 1024 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss,
        "ids": ids,
        "inferences": [inferences[index] for index in range(len(ids))],
    }
    print(json.dumps(result))


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
