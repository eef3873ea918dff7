"""Each RL export, read as its trainer reads it and scored through its adapter, gives the server's own reward."""

import json
import os
import subprocess
import sys
from functools import cache

import pytest
from rows import GRAPH, STORY, rollout
from test_adapters import load

from recapkit import RewardClient
from recapkit.rewards.trl import DramaReward

datasets = pytest.importorskip("datasets")
jinja2 = pytest.importorskip("jinja2")

SYSTEM = 'Use {{ three }} "blocks" {% raw %} \\n.\n三个。'
SYNOPSIS = "A slap costs Mara her job."
# The other clip tells the story backwards, so a row with the wrong graph scores differently.
BACKWARDS = {**GRAPH, "edges": [*GRAPH["edges"][:-1], {"source": "2", "relation": "NEXT_EVENT", "target": "1"}]}
GRAPHS = {"v0": GRAPH, "v1": BACKWARDS}
ROWS = [
    {"video_id": "v0", "q_type": "summary", "question": "Describe it.", "candidates": None, "answer": SYNOPSIS},
    {"video_id": "v0", "q_type": "MC", "question": "Who slaps?", "candidates": ["A. Theo", "B. Mara"], "answer": "B"},
    # By its shape alone, this answer would be taken for a choice.
    {"video_id": "v1", "q_type": "OE", "question": "谁的计划?", "candidates": None, "answer": "A. Theo"},
]
ASKED = ["Describe it.", "Who slaps?\nOptions: [A. Theo; B. Mara]", "谁的计划?"]
OTHER_ANSWERS = ["Two people quarrel.", "A", "A. Mara"]


def responses(index):
    right, other = ROWS[index]["answer"], OTHER_ANSWERS[index]
    told = "Theo fires Mara. Mara slaps Theo." if ROWS[index]["video_id"] == "v1" else STORY
    return [rollout(told, right), rollout(told, other), rollout("Mara slaps Theo.", right), "No blocks."]


def direct(client, index, texts):
    row = ROWS[index]
    reference = {"ground_truth": row["answer"], "task_type": row["q_type"], "graph": GRAPHS[row["video_id"]]}
    asked = {"question": row["question"], "options": row["candidates"]}
    return client.score([{"response": text, **reference, **asked} for text in texts])


@pytest.fixture(scope="module")
def client(settings):
    """One server for every adapter, found by the environment. It has no graphs of its own."""
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in settings.items()]
    command = [os.environ["RECAPKIT_BIN"], "drama", "serve", "--port=0", "--json", "--until-stdin-closes", *flags]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **pipes) as server, pytest.MonkeyPatch.context() as patch:
        patch.setenv("RECAPKIT_URL", next(line.split('"')[3] for line in server.stdout if '"url"' in line))
        # An adapter remembers its client, and this one's server ends with the module.
        patch.setattr("recapkit._client._shared", {})
        yield RewardClient()
        server.communicate()


@pytest.fixture(scope="module")
def export(tmp_path_factory):
    root = tmp_path_factory.mktemp("exports")
    data = root / "data set"
    (data / "clips").mkdir(parents=True)
    for name in GRAPHS:
        (data / "clips" / f"{name}.mp4").write_text("frames")
    shared = {"caption": STORY, "thinking": "So.", "stage": "SFT+RL", "start_time": 0, "end_time": 9}
    (data / "rows.json").write_text(json.dumps([{**row, **shared} for row in ROWS]))
    (root / "system.txt").write_text(SYSTEM, encoding="utf-8")

    @cache
    def export(trainer, graphless=""):
        out = root / (trainer + graphless)
        (data / "gt_graphs.json").write_text(json.dumps({name: GRAPHS[name] for name in GRAPHS if name != graphless}))
        flags = ["--to", trainer, "--out", out, "--system-prompt", root / "system.txt", "--json"]
        report = json.loads(subprocess.check_output([os.environ["RECAPKIT_BIN"], "drama", "export", data, *flags]))
        rows = {}
        for training, file in report["files"].items():
            kind = "parquet" if file["name"].endswith(".parquet") else "json"
            path = str(out / file["name"])
            rows[training] = list(datasets.load_dataset(kind, data_files=path, split="train", cache_dir=root / "cache"))
            assert len(rows[training]) == file["rows"] == len(ROWS)
        return out, rows["rl"]

    return export


def by_trl(row, texts):
    columns = {name: [value] * len(texts) for name, value in row.items()}
    completions = [[{"role": "assistant", "content": text}] for text in texts]
    return DramaReward()(prompts=columns.pop("prompt"), completions=completions, **columns)


def by_verl(row, texts):
    truth, score = row["reward_model"]["ground_truth"], load("verl").compute_score
    given = {"data_source": row["data_source"], "ground_truth": truth, "extra_info": row["extra_info"]}
    return [score(solution_str=text, **given)["score"] for text in texts]


def easyr1_inputs(row, texts, *columns):
    given = {"ground_truth": row["answer"], **{name: row[name] for name in columns}}
    return [{"response": text, "response_length": len(text), **given} for text in texts]


def by_easyr1(row, texts):
    return [result["overall"] for result in load("easyr1").compute_score(easyr1_inputs(row, texts))]


def by_swift(row, texts):
    columns = {name: [value] * len(texts) for name, value in row.items()}
    return load("ms-swift").DramaReward(args=object())(texts, trainer_state=object(), **columns)


ADAPTERS = {"trl": by_trl, "verl": by_verl, "easyr1": by_easyr1, "ms-swift": by_swift}


@pytest.mark.parametrize("trainer", ADAPTERS)
def test_an_export_gives_the_servers_reward(trainer, export, client):
    for index, row in enumerate(export(trainer)[1]):
        # Only the options tell that "Mara" is choice B.
        texts = [*responses(index), rollout(STORY, "Mara")]
        rewards = ADAPTERS[trainer](row, texts)
        assert rewards == [result["reward"] for result in direct(client, index, texts)]
        assert (rewards[0], rewards[3]) == (1, 0)
        assert all(0 < partly < 1 for partly in rewards[1:3])


@pytest.mark.parametrize("trainer", ADAPTERS)
def test_a_row_with_no_graph_is_rewarded_against_its_caption(trainer, export, client):
    texts = [rollout(STORY, "B"), rollout("Mara slaps Theo.", "B")]
    results = client.score([{"response": text, "ground_truth": "B", "reference_caption": STORY} for text in texts])
    assert ADAPTERS[trainer](export(trainer, "v0")[1][1], texts) == [result["reward"] for result in results]
    assert results[0]["caption"] > results[1]["caption"]


def test_sagas_export_gives_the_servers_two_parts(export, client):
    for index, row in enumerate(export("saga")[1]):
        results = load("saga").compute_score(easyr1_inputs(row, responses(index), "task_type", "gt_graph"))
        parts = [(result["overall"], result["global_caption_rewards"]) for result in results]
        assert parts == [(result["outcome"], result["caption"]) for result in direct(client, index, responses(index))]
        assert parts[0] == (1, 1)
        assert len(set(parts)) == len(parts)


def test_sagas_adapter_finds_the_options_that_the_fork_does_not_pass(export, client):
    out, rows = export("saga")
    inputs = easyr1_inputs(rows[1], [rollout(STORY, "Mara"), rollout(STORY, "Theo")], "task_type", "gt_graph")
    assert [result["accuracy"] for result in load("saga").compute_score(inputs, rows=out / "rl.parquet")] == [1, 0]


@pytest.mark.parametrize("trainer", ["easyr1", "saga"])
def test_the_templates_give_the_turns_of_evaluation(trainer, export):
    out, rows = export(trainer)
    wrap, chat = (jinja2.Template((out / f"{name}.jinja").read_text()) for name in ("format_prompt", "chat_template"))
    for row, asked in zip(rows, ASKED):
        before, after = wrap.render(content=row["problem"]).split("<video>")
        parts = [{"type": "text", "text": before}, {"type": "video"}, {"type": "text", "text": after}]
        assert chat.render(messages=[{"role": "user", "content": parts}], add_generation_prompt=True) == (
            f"<|im_start|>system\n{SYSTEM}<|im_end|>\n"
            f"<|im_start|>user\n<|vision_start|><|video_pad|><|vision_end|>{asked}<|im_end|>\n<|im_start|>assistant\n"
        )


def test_the_swift_plugin_registers_and_hides_no_package(tmp_path):
    (tmp_path / "swift").mkdir()
    (tmp_path / "swift" / "__init__.py").touch()
    (tmp_path / "swift" / "rewards.py").write_text("orms = {}")
    (tmp_path / "verl.py").write_text("REAL = True")
    # ms-swift puts the plugin's folder first on the path, and then runs the file.
    script = """
import os, runpy, sys, swift.rewards
sys.path.insert(0, os.path.dirname(sys.argv[1]))
runpy.run_path(sys.argv[1])
import verl
print(list(swift.rewards.orms), verl.REAL)
"""
    printed = subprocess.check_output([sys.executable, "-c", script, load("swift").__file__], cwd=tmp_path, text=True)
    assert printed.strip() == "['drama'] True"
