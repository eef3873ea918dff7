"""Math-Verify's verdict and time for each pair of bench/answers.js, from JSON on stdin to JSON on stdout."""

# Its imports are part of the start-up that is timed.
# ruff: noqa: E402
import json
import sys
import time

started = time.perf_counter()

from importlib.metadata import version

from math_verify import ExprExtractionConfig, LatexExtractionConfig, parse, verify

# Its README advises putting a box first for a model's replies.
TARGETS = [LatexExtractionConfig(boxed_match_priority=0), ExprExtractionConfig()]


def matches(gold: str, answer: str) -> bool:
    return verify(parse(gold, TARGETS), parse(answer, TARGETS), allow_set_relation_comp=True)


def boxed(bare: str) -> str:
    """It reads LaTeX only inside an environment."""
    return "$\\boxed{" + bare.replace("$", "") + "}$"


matches("$x+2$", "$2+x$")
start_up = time.perf_counter() - started

results = []
for case in json.load(sys.stdin):
    # Its own test cases are already in the form that it expects.
    gold = case["gold"] if case["file"] == "math-verify" else boxed(case["gold"])
    answer = boxed(case["answer"]) if case["file"] == "hardverify-math" else case["answer"]
    before = time.perf_counter()
    verdict = matches(gold, answer)
    results.append({"verdict": verdict, "ms": 1000 * (time.perf_counter() - before)})

json.dump(
    {"name": f"Math-Verify {version('math-verify')}", "startUpMs": 1000 * start_up, "results": results}, sys.stdout
)
