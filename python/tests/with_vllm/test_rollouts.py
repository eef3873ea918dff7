"""Both RL trainers, with rollouts from a real vLLM. The learning rates are so high that stale weights would show."""

import json
from dataclasses import replace
from importlib.metadata import version

import pytest
from datasets import Dataset
from test_drama_train import prepared_job, stage_of
from tiny_memento import job_in, tiny_model, word_tokenizer

from recapkit import RecapkitError
from recapkit._server import Server
from recapkit._train.checkpoints import saved_step
from recapkit._train.drama.model import load_prompt_encoder
from recapkit._train.drama.train import build_trainer
from recapkit._train.job import Stage
from recapkit._train.memento import cispo, steps
from recapkit._train.rollouts.vllm_sampler import VllmSampler

VLLM = {"engine": "vllm", "gpu_memory_utilization": None, "tensor_parallel_size": 1}
# The second quotes a whole block and its memento, which must stay visible.
PROMPTS = [[5], [6, 1, 7, 7, 8, 2, 3, 5, 4, 7]]


@pytest.fixture(autouse=True)
def restores_environment(monkeypatch):
    monkeypatch.setenv("VLLM_ENABLE_V1_MULTIPROCESSING", "0")


@pytest.fixture
def memento(tmp_path, monkeypatch):
    """Gives a function that runs an RL stage, and returns its steps' metrics."""

    def score(_, rollouts):
        return [{"reward": rollout["response"].split().count("d") / 40, "well_formed": False} for rollout in rollouts]

    monkeypatch.setattr(cispo.RewardClient, "score", score)
    tokenizer = word_tokenizer()
    tokenizer.add_special_tokens({"eos_token": "<eos>"})
    tokenizer.chat_template = "{% for m in messages %}{{ m.content }}<eos>{% endfor %}"
    tokenizer.save_pretrained(tmp_path / "base")
    model = tiny_model(head_dim=32, initializer_range=0.1, tie_word_embeddings=True)
    model.save_pretrained(tmp_path / "base")
    rows = Dataset.from_list([{"prompt_ids": ids, "reference": "{}"} for ids in PROMPTS])
    rows.save_to_disk(tmp_path / "rows")
    next((tmp_path / "rows").glob("*.arrow")).rename(tmp_path / "rows.arrow")
    job = job_in(tmp_path, ["rl"], tmp_path / "base", max_tokens=48, rollout_batch=16, eviction={"max_block_tokens": 3})
    stage = Stage("rl", job.base, str(tmp_path / "model"), 3, 2, 16, 16, 2, 0.01, "constant", 0, 0, sampler=VLLM)

    def train(**changes):
        steps.train(replace(job, **changes), stage)
        return json.loads((tmp_path / "stages/rl.json").read_text())

    return train


@pytest.mark.parametrize("lora_rank", [None, 4])
def test_memento_rollouts_follow_the_weights_and_the_mask(memento, lora_rank):
    history = memento(lora_rank=lora_rank)
    assert len(history) == 3 and all(step["grad_norm"] > 0 and step["logprob_gap_max"] < 1e-3 for step in history)


def test_stale_weights_stop_the_run_and_it_goes_on_once_they_are_sent(memento, monkeypatch, tmp_path):
    sync = VllmSampler.sync_weights
    monkeypatch.setattr(VllmSampler, "sync_weights", lambda self: self._trainer.state.global_step or sync(self))
    with pytest.raises(RecapkitError, match="At step 2, vLLM's log-probabilities differ"):
        memento()
    assert saved_step(tmp_path / "stages/rl") == 1
    monkeypatch.setattr(VllmSampler, "sync_weights", sync)
    assert [step["logprob_gap_max"] < 1e-3 for step in memento()] == [True] * 3


def test_a_sampler_that_does_not_evict_stops_the_run(memento, monkeypatch):
    request = cispo.CispoTrainer._request

    def without_eviction(*arguments):
        made = request(*arguments)
        made.sampling["extra_args"]["keep_last_n_blocks"] = -1
        return made

    monkeypatch.setattr(cispo.CispoTrainer, "_request", without_eviction)
    with pytest.raises(RecapkitError, match="At step 1, vLLM's log-probabilities differ"):
        memento()


@pytest.mark.parametrize(("family", "lora_rank"), [("qwen3", 4), ("qwen2.5", None)])
def test_video_rollouts_follow_the_weights_and_the_frames(family, lora_rank, tmp_path, settings, monkeypatch):
    if family == "qwen3" and version("vllm").startswith("0.32."):
        pytest.skip("vLLM 0.32 cannot read Qwen3-VL's video with this Transformers")
    server = Server(settings)
    monkeypatch.setenv("RECAPKIT_URL", server.url)
    monkeypatch.setenv("RECAPKIT_TOKEN", server.token)
    job = replace(prepared_job(tmp_path, family, head_size=32), lora_rank=lora_rank)
    job.options.update(max_tokens=512, max_reply_tokens=8)
    stage = replace(stage_of(job, "rl", micro_batch=4, batch=2, steps=2, learning_rate=0.01), sampler=VLLM)
    trainer = build_trainer(job, stage, load_prompt_encoder(job.base, job))
    score = trainer._score
    # A random model earns no reward, and so would have no gradient.
    trainer._score = lambda requests: [{**each, "outcome": at % 2} for at, each in enumerate(score(requests))]
    try:
        trainer.train()
    finally:
        server.close()
    history = trainer.state.log_history[:2]
    assert all(step["grad_norm"] > 0 and step["logprob_gap_max"] < 1e-3 for step in history)
