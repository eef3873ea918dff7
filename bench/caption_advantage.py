"""Does the caption advantage raise the caption reward? Runs `drama train` with and without it, on real clips.

Each clip has a made-up story of three events. SFT teaches a tiny random Qwen3-VL to get each event right half of the
time, and to answer a question on the first event from its own caption. So the outcome alone can improve captions too.
Both arms then start from that model, with the same seeds, rows and rate. The reward's models are scripted.

    RECAPKIT_TEST_DATA=DIR python bench/caption_advantage.py [--keep DIR]
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from itertools import product
from pathlib import Path
from statistics import fmean

ROOT = Path(__file__).parents[1]
# In an event, the first verb is the true one.
STORIES = {
    "big-buck-bunny-30s.webm": ["Bunny wakes/kicks Bird.", "Bird mocks/feeds Bunny.", "Bunny chases/paints Bird."],
    "popeye-sindbad-60s.mkv": ["Sindbad taunts/hires Popeye.", "Popeye saves/robs Olive.", "Olive hugs/sues Popeye."],
    "sintel-trailer-5s.mp4": ["Sintel finds/sells Scales.", "Scales bites/warns Sintel.", "Sintel heals/hides Scales."],
    "tears-of-steel-battle.webm": ["Thom faces/calls Celia.", "Celia grabs/pays Thom.", "Thom calms/shoots Celia."],
}
SYSTEM, QUESTION, THINKING = "Tell the clip.", "What happens first?", "It follows."
SFT = ["--epochs=100", "--batch-size=4", "--micro-batch=4", "--learning-rate=0.003", "--save-steps=1000"]
RL = [
    "--stage=rl",
    "--epochs=20",
    "--batch-size=4",
    "--micro-batch=32",
    "--learning-rate=0.0003",
    "--max-reply-tokens=48",
]
SEEDS, WEIGHTS, LAST_STEPS = (1, 2, 3), (0.75, 0), 5


def telling(event, is_false):
    doer, verbs, target = event.split()
    return f"{doer} {verbs.split('/')[is_false]} {target}"


def annotation(clip, story, errors):
    # The true option is A for half of the clips.
    order = (clip % 2, 1 - clip % 2)
    return {
        **{"video_id": f"clip_{clip}", "q_type": "MC", "question": QUESTION, "thinking": THINKING},
        "candidates": [f"{letter}. {telling(story[0], is_false)}" for letter, is_false in zip("AB", order)],
        "caption": " ".join(map(telling, story, errors)),
        "answer": "AB"[order.index(errors[0])],
    }


def recapkit(*args):
    done = subprocess.run(["node", ROOT / "dist/cli/main.js", *args], capture_output=True, text=True)
    if done.returncode != 0:
        sys.exit(done.stdout + done.stderr)


def lay_out(videos):
    sys.path.insert(0, str(ROOT / "python/tests"))
    from tiny_video_model import WORDS, save_tiny_model

    Path("clips").mkdir()
    for clip, name in enumerate(STORIES):
        Path(f"clips/clip_{clip}.mp4").symlink_to(videos / name)
    stories = list(enumerate(STORIES.values()))
    sft = [annotation(*story, errors) for story in stories for errors in product((0, 1), repeat=3)]
    for name, rows in {"sft": sft, "rl": [annotation(*story, (0, 0, 0)) for story in stories]}.items():
        Path(f"{name}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    Path("system.txt").write_text(SYSTEM)
    save_tiny_model("base", texts=[WORDS, SYSTEM, QUESTION, "Options seconds", *(row["caption"] for row in sft)])


def train(rows, base, out, *flags):
    shared = ["--system-prompt=system.txt", "--max-frames=4", "--no-gradient-checkpointing"]
    recapkit("drama", "train", rows, f"--base={base}", f"--out={out}", f"--python={sys.executable}", *shared, *flags)
    return [json.loads(line) for line in Path(out, "metrics.jsonl").read_text().splitlines()]


def compare(url):
    extractor = ["--model=scripted", f"--base-url={url}"]
    # Under the name of a model whose thresholds are known.
    embedder = ["--embedder=paraphrase-multilingual-MiniLM-L12-v2", f"--embedder-url={url}"]
    recapkit("drama", "graph", "rl.jsonl", "--out=gt_graphs.json", *extractor)
    train("sft.jsonl", "base", "tuned", *SFT)
    print(f"seed  weight  caption reward  accuracy      format   (step 1 -> mean of the last {LAST_STEPS})")
    rises = {weight: [] for weight in WEIGHTS}
    for seed, weight in product(SEEDS, WEIGHTS):
        own = [f"--seed={seed}", f"--caption-loss-weight={weight}"]
        steps = train("rl.jsonl", "tuned", f"rl-{seed}-{weight}", *RL, *embedder, f"--classifier-url={url}", *own)
        changes = [
            (steps[0][name], fmean(step[name] for step in steps[-LAST_STEPS:]))
            for name in ("caption", "accuracy", "format")
        ]
        print(f"{seed:<6}{weight:<8}" + "    ".join(f"{start:.2f} -> {end:.2f}" for start, end in changes), flush=True)
        rises[weight].append(changes[0][1] - changes[0][0])
    with_it, without = rises.values()
    print(f"The caption reward rose by {fmean(with_it):.2f} with its advantage, and by {fmean(without):.2f} without.")
    return all(rise > max(0, other) for rise, other in zip(with_it, without))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--keep", type=Path, help="a new folder, in which the data and the models stay")
    keep = parser.parse_args().keep
    if not os.environ.get("RECAPKIT_TEST_DATA"):
        sys.exit("Set RECAPKIT_TEST_DATA to the folder of test data (see docs/benchmark-data.md).")
    videos = Path(os.environ["RECAPKIT_TEST_DATA"], "video").resolve()
    script = ["node", ROOT / "test/support/serve-models.js"]
    with (
        tempfile.TemporaryDirectory() as scratch,
        subprocess.Popen(script, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as models,
    ):
        if keep:
            keep.mkdir(parents=True)
        os.chdir(keep or scratch)
        lay_out(videos)
        is_better = compare(f"http://127.0.0.1:{int(models.stdout.readline())}/v1")
    sys.exit(0 if is_better else "For some seed, the caption advantage did not do better.")


if __name__ == "__main__":
    main()
