"""Each adapter, loaded and called as its trainer does."""

import asyncio
import importlib.util
import inspect
import json
import math
import subprocess
import sys
from collections import defaultdict
from statistics import fmean
from types import SimpleNamespace

import pytest
from rows import GRAPH, GROUP, STORY, rollout

from recapkit import RecapkitError, RewardClient, pack
from recapkit._scores import CAPTION_METRICS
from recapkit._server import Server
from recapkit.rewards.trl import DramaReward


def load(trainer):
    path = subprocess.check_output([sys.executable, "-m", "recapkit", trainer], text=True).strip()
    spec = importlib.util.spec_from_file_location("custom_reward_fn", path)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def assert_uniform(results):
    assert len({tuple(result) for result in results}) == 1
    assert all(type(value) is float and math.isfinite(value) for result in results for value in result.values())


def test_trl_imputes_a_failure_and_logs_the_parts(failing_settings):
    logged = {}
    chat = [{"role": "user", "content": [{"type": "video"}, {"type": "text", "text": "Who lies?"}]}]
    call = {
        "prompts": [chat] * 3,
        "completions": [[{"role": "assistant", "content": text}] for text in GROUP],
        "completion_ids": [[1]] * 3,
        "answer": ["B"] * 3,
        "graph": [GRAPH] * 3,
        "trainer_state": object(),
        "log_extra": print,
        "log_metric": logged.__setitem__,
    }
    full, partial, failed = DramaReward(**failing_settings)(**call)
    assert full > partial >= 0.5
    assert failed == pytest.approx((full + partial) / 2, abs=1e-3)
    assert logged["drama/caption_failed"] == pytest.approx(1 / 3)
    assert logged["drama/caption"] == pytest.approx(2 * failed - 1, abs=1e-3)


def test_trl_puts_back_thinking_that_a_schema_took_out(settings):
    messages = [
        {"content": f"<caption>{STORY}</caption><answer>B</answer>", "reasoning_content": "So."},
        {"content": "<answer>B</answer>", "reasoning_content": f"<caption>{STORY}</caption><think>So."},
    ]
    reward = DramaReward(**settings)
    assert reward(
        prompts=["Who?"] * 2, completions=[[message] for message in messages], solution=["B"] * 2, caption=[STORY] * 2
    ) == [1, 1]
    with pytest.raises(RecapkitError, match="`answer` column"):
        reward(prompts=["Who?"], completions=["B"], label=["B"])


def test_trl_rewards_captions_alone_and_warns_of_a_missing_column(settings):
    call = {"prompts": ["Describe."], "completions": [f"<caption>{STORY}</caption>"]}
    with pytest.warns(match="unless caption_weight is 1"):
        assert DramaReward(caption_weight=1, **settings)(**call, caption=[STORY]) == [1]
    with pytest.warns(match="captions are not rewarded"):
        DramaReward(**settings)(**call, answer=["B"], description=[STORY])


def test_trl_reads_special_tags_from_ids_and_a_tag_from_the_prompt(settings):
    class Tokenizer:
        def decode(self, ids, skip_special_tokens):
            return STORY if skip_special_tokens else rollout().removeprefix("<caption>") + "<|im_end|>"

    prompt = [{"role": "user", "content": "Who?"}, {"role": "assistant", "content": "<caption>"}]
    reward = DramaReward(tokenizer=Tokenizer(), **settings)
    assert reward(prompts=[prompt], completions=[STORY], completion_ids=[[1]], answer=["B"], graph=[GRAPH]) == [1]


def test_verl_gives_the_same_keys_for_every_kind_of_row(settings):
    verl = load("verl")
    info = {"index": 7, "graph": json.dumps(GRAPH), "num_turns": None, "rollout_reward_scores": {}}
    calls = [
        {"solution_str": rollout(), "ground_truth": "B", "extra_info": None},
        {"solution_str": rollout(answer="for revenge"), "ground_truth": "revenge", "extra_info": info},
        {"solution_str": rollout(answer="42"), "ground_truth": "42", "extra_info": info},
        {"solution_str": rollout(), "ground_truth": pack({"answer": "B", "graph": GRAPH}), "extra_info": {"index": 1}},
        {"solution_str": "", "ground_truth": "B", "extra_info": info},
    ]
    results = [
        verl.compute_score(data_source="drama", **call, **settings, reward_router_address=None) for call in calls
    ]
    assert [result["score"] for result in results] == [1, 1, 1, 1, 0]
    assert_uniform(results)
    columns = {f"{name}s": [call[name] for call in calls] for name in calls[0]}
    batched = verl.compute_score_batch(data_sources=["drama"] * 5, **columns, **settings)
    # The first row has no reference, so its caption metrics are the means of whatever came before.
    assert (batched[0]["claims_checked"], batched[1:]) == (0, results[1:])


def test_verl_fills_a_failure_from_the_calls_beside_it(failing_settings):
    score = load("verl").compute_score_async
    assert inspect.iscoroutinefunction(score)

    async def group():
        row = {"data_source": "drama", "ground_truth": "B", "extra_info": {"graph": GRAPH, "question": "Who?"}}
        scored = await asyncio.gather(*(score(solution_str=text, **row, **failing_settings) for text in GROUP[:2]))
        return *scored, await score(solution_str=GROUP[2], **row, **failing_settings)

    full, partial, failed = asyncio.run(group())
    assert failed["score"] == pytest.approx((full["score"] + partial["score"]) / 2, abs=1e-3)
    assert (failed["caption_stood_in"], full["caption_stood_in"]) == (1, 0)


def test_easyr1_scores_packed_rows_as_the_server_does(settings):
    easyr1 = load("easyr1")
    rows = [{"answer": "C", "q_type": "MC"}, {"answer": "They quarrel.", "q_type": "summary", "graph": GRAPH}]
    response = rollout("Mara slaps Theo.", "C")
    results = easyr1.main(
        [{"response": response, "response_length": 30, "ground_truth": pack(row)} for row in rows], **settings
    )
    direct = RewardClient(**settings).score(
        [
            {"response": response, "ground_truth": row["answer"], "task_type": row["q_type"], "graph": row.get("graph")}
            for row in rows
        ]
    )
    assert easyr1.REWARD_TYPE == "batch"
    assert [result["overall"] for result in results] == [result["reward"] for result in direct]
    assert [result["accuracy"] for result in results] == [1, 0.8]
    assert_uniform(results)


def test_saga_uses_the_forks_own_servers_and_keeps_the_caption_apart(models_port, failing_settings):
    row = {
        "response_length": 30,
        "ground_truth": rollout(),
        "task_type": "MC",
        "gt_graph": json.dumps(GRAPH),
        "gt_entities": [],
    }
    results = load("saga").compute_score(
        [{"response": text, **row} for text in GROUP],
        llm_judge_ip="127.0.0.1",
        llm_judge_port=models_port,
        graph_ip="127.0.0.1,127.0.0.1",
        graph_port=f"{models_port},{models_port};{models_port}",
        embedding_ip="127.0.0.1",
        embedding_port=str(models_port),
        format_weight=0.1,
        max_num_seqs=16,
        profile="saga",
        retries=0,
    )
    assert [(result["overall"], result["accuracy_MC"]) for result in results] == [(1, 1)] * 3
    full, partial, failed = (result["global_caption_rewards"] for result in results)
    published = RewardClient(**failing_settings).score([{"response": text, **row} for text in GROUP[:2]])
    assert [full, partial] == [result["caption"] for result in published]
    assert full > partial
    assert failed == pytest.approx((full + partial) / 2, abs=1e-3)
    assert_uniform(results)


def test_saga_needs_the_forks_graph_server_only_for_the_published_scorer(models_port):
    convert = load("saga")._convert_settings
    fork = {
        "llm_judge_ip": "127.0.0.1",
        "llm_judge_port": models_port,
        "graph_ip": "127.0.0.1",
        "graph_port": models_port,
    }
    assert "judge_url" in convert(fork) and "base_url" not in convert(fork)
    assert "base_url" in convert({**fork, "profile": "saga"})


class SwiftTrainer:
    """Calls a reward as ms-swift's trainer does, with only its state."""

    def __init__(self):
        self.state = type("TrainerState", (), {"__module__": "transformers.trainer_callback"})()
        self.model = SimpleNamespace(training=True)
        self._metrics = {"train": defaultdict(list)}

    def step(self, reward, texts, row):
        return reward(texts, solution=[pack(row)] * len(texts), trainer_state=self.state)


def logged_by(name, texts, row, settings):
    """The means that a trainer would log for a step."""
    if name == "trl":
        logged, columns = {}, {column: [value] * len(texts) for column, value in {**row, "prompts": "Who?"}.items()}
        DramaReward(**settings)(completions=texts, log_metric=logged.__setitem__, **columns)
    elif name == "swift":
        trainer = SwiftTrainer()
        trainer.step(load(name).DramaReward(**settings), texts, row)
        logged = {metric: fmean(values) for metric, values in trainer._metrics["train"].items()}
    else:
        score = load(name).compute_score
        if name == "verl":
            results = [score("drama", text, pack(row), **settings) for text in texts]
        else:
            results = score([{"response": text, "ground_truth": pack(row)} for text in texts], **settings)
        assert_uniform(results)
        logged = {metric: fmean(result[metric] for result in results) for metric in results[0]}
    return {metric.removeprefix("drama/"): value for metric, value in logged.items()}


@pytest.fixture(scope="module")
def served(settings, tmp_path_factory):
    graphs = tmp_path_factory.mktemp("graphs") / "gt_graphs.json"
    graphs.write_text(json.dumps({"v0": GRAPH}))
    server = Server({**settings, "graphs": graphs})
    yield {"url": server.url, "token": server.token}
    server.close()


@pytest.mark.parametrize("name", ["trl", "swift", "verl", "easyr1", "saga"])
def test_a_trainer_logs_the_captions_metrics_and_is_stopped_by_an_unknown_video(name, served):
    texts, row = [rollout(), rollout("Theo slaps Mara. Odile sings.")], {"answer": "B", "video_id": "v0"}
    results = RewardClient(**served).score([{"response": text, **row} for text in texts])
    assert results[0]["precision"] > results[1]["precision"]
    logged = logged_by(name, texts, row, served)
    for metric in CAPTION_METRICS:
        assert logged[metric] == pytest.approx(fmean(result[metric] for result in results))
    with pytest.raises(RecapkitError, match="v404"):
        logged_by(name, texts, {**row, "video_id": "v404"}, served)


def test_a_metric_that_a_rollout_lacks_does_not_move_the_trainers_mean(served):
    rows = [{"answer": "B", "video_id": "v0"}, {"answer": "B", "graph": {"nodes": []}}]
    scored, unscored = load("easyr1").main(
        [{"response": rollout(), "ground_truth": pack(row)} for row in rows], **served
    )
    assert unscored["caption_stood_in"] == 1
    assert unscored["recall"] == scored["recall"] > 0


def test_verl_prints_the_means_that_it_would_not_log(served, capsys):
    load("verl").compute_score_batch(
        ["drama"] * 512, [rollout()] * 512, ["B"] * 512, [{"video_id": "v0"}] * 512, **served
    )
    assert "drama/caption_words:6.000" in capsys.readouterr().err
