"""A rollout that could not be scored is never a 0, and an outage does not pass for training."""

import json
import subprocess
import sys
from types import SimpleNamespace

import pytest
from rows import GRAPH, GROUP, STORY, rollout
from test_adapters import load

from recapkit import RecapkitError, RewardClient, pack
from recapkit.rewards.trl import DramaReward

ROW = {"answer": "B", "graph": GRAPH}
FAULT = {"part": "caption", "cause": "unreachable", "message": "The extractor is down."}
FILLED = {"reward": 0.5, "outcome": 1, "accuracy": 1, "caption": 0.5, "stood_in": ["caption"]}


def result(reward):
    parts = {"task_type": "MC", "format": 1, "accuracy": 1, "caption": reward}
    return {"reward": reward, **parts, "failures": [FAULT] * (reward is None), "filled": FILLED}


class Trainer(SimpleNamespace):
    def log_metric(self, name, value):
        pass


def by_trl(reward, texts, trainer):
    columns = {name: [value] * len(texts) for name, value in {**ROW, "prompts": "Who?", "completion_ids": [1]}.items()}
    return reward(completions=texts, log_metric=trainer.log_metric, **columns)


@pytest.mark.parametrize(
    ("version", "others", "is_left_out"), [("1.20.0", [], True), ("1.20.0", [len], False), ("0.29.1", [], False)]
)
def test_without_fill_trl_gets_none_only_where_it_leaves_that_out(
    failing_settings, monkeypatch, version, others, is_left_out
):
    monkeypatch.setitem(sys.modules, "trl", SimpleNamespace(__version__=version))
    reward = DramaReward(fill=False, **failing_settings)
    full, partial, failed = by_trl(reward, GROUP, Trainer(reward_funcs=[reward, *others]))
    assert failed == (None if is_left_out else pytest.approx((full + partial) / 2, abs=1e-3))


def test_a_failed_caption_neither_hides_a_right_answer_nor_rescues_a_wrong_one(failing_settings):
    texts = [rollout(), rollout(answer="A"), rollout("Zed waits."), rollout("Zed waits.", "A")]
    right, wrong, right_unscored, wrong_unscored = by_trl(DramaReward(**failing_settings), texts, Trainer())
    assert right == right_unscored > wrong == wrong_unscored


def test_trl_reads_special_tags_with_the_trainers_tokenizer(settings):
    tokenizer = SimpleNamespace(
        added_tokens_decoder={7: SimpleNamespace(content="</think>", special=True)},
        decode=lambda ids, skip_special_tokens: STORY if skip_special_tokens else rollout(),
    )
    trainer = Trainer(processing_class=SimpleNamespace(tokenizer=tokenizer))
    assert by_trl(DramaReward(**settings), [STORY], trainer) == [1]


def adapter(name, patience):
    if name == "trl":
        reward = DramaReward(patience=patience)
        return lambda: by_trl(reward, ["text"] * 40, Trainer())
    module = load(name)
    if name == "swift":
        reward = module.DramaReward(patience=patience)
        return lambda: reward(["text"] * 40, solution=[pack(ROW)] * 40)
    if name == "verl":
        return lambda: [module.compute_score("drama", "text", pack(ROW), patience=patience) for _ in range(40)]
    return lambda: module.compute_score([{"response": "text", "ground_truth": pack(ROW)}] * 40, patience=patience)


@pytest.mark.parametrize("name", ["trl", "verl", "easyr1", "saga", "swift"])
def test_an_outage_stops_the_trainer_once_it_outlasts_the_patience(name, monkeypatch):
    rewards = [None]
    monkeypatch.setattr("recapkit._client._shared", {})
    monkeypatch.setattr(RewardClient, "_health", lambda _: {})
    monkeypatch.setattr(RewardClient, "score", lambda _, rollouts, fill: [result(rewards[0]) for _ in rollouts])
    patient, hasty = adapter(name, 3600), adapter(name, 0)
    for rewards[0] in (None, 1, None):
        assert len(hasty()) == len(patient()) == 40
    assert len(patient()) == 40
    with pytest.raises(RecapkitError, match=r"could not be scored \(unreachable\): The extractor is down"):
        hasty()


@pytest.mark.parametrize(("device", "rollouts", "warnings"), [("cpu", 512, 1), ("cpu", 8, 0), ("cuda", 512, 0)])
def test_a_step_that_will_be_slow_is_announced_once(monkeypatch, capsys, device, rollouts, warnings):
    monkeypatch.setattr(RewardClient, "_health", lambda _: {"classifier_device": device})
    monkeypatch.setattr(RewardClient, "score", lambda _, rollouts, fill: [result(1) for _ in rollouts])
    reward = DramaReward()
    for _ in range(2):
        by_trl(reward, ["text"] * rollouts, Trainer())
    assert capsys.readouterr().err.count("--classifier-url") == warnings


PROCESS = """
import json, sys, torch.distributed
from recapkit import RecapkitError
from recapkit.rewards.trl import DramaReward

rank, (settings, texts, graph) = int(sys.argv[2]), json.loads(sys.argv[3])
torch.distributed.init_process_group("gloo", "file://" + sys.argv[1], world_size=2, rank=rank)
state = type("TrainerState", (), {"__module__": "transformers.trainer_callback", "max_steps": 1})()
reward, logged = DramaReward(**settings), {}
call = {"prompts": ["Who?"] * len(texts), "completions": texts, "answer": ["B"] * len(texts), "trainer_state": state}
rewards = reward(**call, graph=[graph] * len(texts), log_metric=logged.__setitem__)
try:
    reward(**call, graph=[None if rank else graph] * len(texts), video_id=["v404" if rank else None] * len(texts))
except RecapkitError as error:
    print(json.dumps([rewards, logged, str(error), reward._client._server is not None]))
torch.distributed.destroy_process_group()
"""


def test_processes_share_one_server_their_groups_their_sample_and_a_refusal(failing_settings, tmp_path, monkeypatch):
    pytest.importorskip("torch")
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo0" if sys.platform == "darwin" else "lo")
    settings = {**failing_settings, "sample": str(tmp_path / "rollouts.jsonl")}
    shares = [json.dumps([settings, texts, GRAPH]) for texts in (GROUP[:2], GROUP[2:])]
    commands = [[sys.executable, "-c", PROCESS, tmp_path / "meeting", str(at), shares[at]] for at in (0, 1)]
    processes = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for command in commands]
    printed = [json.loads(each.communicate(timeout=200)[0].splitlines()[-1]) for each in processes]
    ([full, partial], [failed]), logged, errors, has_server = zip(*printed)
    assert failed == pytest.approx((full + partial) / 2, abs=1e-3)
    assert logged[0] == logged[1] and logged[0]["drama/caption_failed"] == pytest.approx(1 / 3)
    assert all("v404" in error for error in errors)
    assert has_server == (True, False)
    assert [json.loads(line)["response"] for line in (tmp_path / "rollouts.jsonl").read_bytes().splitlines()] == GROUP
