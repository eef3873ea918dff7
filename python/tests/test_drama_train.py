"""Drama's trainers on a tiny Qwen-VL, with rewards from the real server."""

import json
import shutil
from dataclasses import replace
from itertools import product
from pathlib import Path
from statistics import fmean, stdev

import pytest
import torch
from rows import GRAPH, STORY, rollout
from tiny_video_model import noise_clip, save_tiny_model, tiny_processor
from transformers import AutoModelForImageTextToText, AutoProcessor, TrainerCallback

from recapkit import RecapkitError, RewardClient
from recapkit._server import Server
from recapkit._train.drama import grpo, steps
from recapkit._train.drama.clip import Clip
from recapkit._train.drama.model import load_prompt_encoder
from recapkit._train.drama.prepare import measure
from recapkit._train.drama.prompts import PromptEncoder
from recapkit._train.drama.train import build_trainer
from recapkit._train.job import Job, Stage

# The scripted extractor fails on Zed.
CAPTIONS = [STORY, "Mara slaps Theo.", "Zed waits."]
TEXTS = [rollout(caption) for caption in CAPTIONS] + ["Tell it. Who lies? system user assistant 0.0 seconds"]


def make_rows(folder):
    clips = [noise_clip(folder, 0), noise_clip(folder, 1, numbers=(0, 7, 13, 20, 26, 33), size=(84, 140))]
    return [
        {
            **{"id": f"row_{at}", "place": {}, "stages": ["sft", "rl"], "fault": None, "clip": clip},
            **{"system": "Tell it.", "user": "Who lies?", "reply": rollout(caption, answer)},
            "reference": {"answer": "B", "graph": GRAPH},
        }
        for at, (caption, answer, clip) in enumerate(product(CAPTIONS, "AB", clips))
    ]


def prepared_job(folder, family, head_size=16):
    save_tiny_model(folder / "base", family, head_size, texts=TEXTS)
    (folder / "rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in make_rows(folder)))
    job = Job(
        **{"task": "drama", "base": str(folder / "base"), "out": str(folder), "work": str(folder), "seed": 0},
        **{"stage_names": ["sft", "rl"], "stages": {}, "lora_rank": None, "precision": None},
        **{"save_steps": 1000, "log_to": [], "trainer_args": {}},
        options={
            **{"frames": str(folder), "max_tokens": None, "max_reply_tokens": 48},
            **{"caption_weight": 0.75, "rollout_batch": 8, "default_max_tokens": {"sft": 16_384, "rl": 20_000}},
        },
    )
    steps.prepare(job)
    return job


def stage_of(job, name, *, micro_batch, batch=4, steps=1, learning_rate=0.001, base=None, target="unused"):
    rollouts = 4 if name == "rl" else 1
    sizes = (steps, batch, rollouts, micro_batch, batch * rollouts // micro_batch)
    return Stage(name, base or job.base, str(Path(job.out, target)), *sizes, learning_rate, "constant", 0, 0)


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    return prepared_job(tmp_path_factory.mktemp("drama"), "qwen3")


@pytest.fixture(scope="module")
def tuned(job):
    stage = stage_of(job, "sft", micro_batch=4, steps=60, learning_rate=0.005, target="tuned")
    steps.train(job, stage)
    return stage.target


@pytest.fixture(scope="module", autouse=True)
def reward_server(failing_settings):
    server = Server(failing_settings)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RECAPKIT_URL", server.url)
        patch.setenv("RECAPKIT_TOKEN", server.token)
        yield
    server.close()


class Run(TrainerCallback):
    """Trains, and keeps each step's gradient and every rollout with its result."""

    def __init__(self, job, stage):
        self.gradients, self.rollouts, self.results = [], [], []
        job = replace(job, trainer_args={"max_grad_norm": 0, "save_strategy": "no", **job.trainer_args})
        self.trainer = trainer = build_trainer(job, stage, load_prompt_encoder(stage.base, job))
        trainer.add_callback(self)
        if stage.name == "rl":
            trainer._sample_rollouts = keeping(trainer._sample_rollouts, self.rollouts)
            trainer._score = keeping(trainer._score, self.results)
        trainer.train()
        self.figures = trainer.state.log_history[0]

    def on_pre_optimizer_step(self, *_, model, **__):
        self.gradients.append(gradient_of(model))


def keeping(function, kept):
    def call(*arguments):
        values = function(*arguments)
        kept.extend(values)
        return values

    return call


def gradient_of(model):
    return torch.cat([each.grad.flatten() for each in model.parameters() if each.grad is not None])


def gap(gradient, expected):
    return float((gradient - expected).norm() / expected.norm())


def plain_model(folder):
    model = AutoModelForImageTextToText.from_pretrained(folder)
    model.model.visual.requires_grad_(False)
    return model


def plain_log_probs(model, prompt, reply):
    """One sequence with no padding, from all of its logits."""
    ids = torch.tensor([prompt.tokens["input_ids"].tolist() + reply])
    types = 2 * (ids == model.config.video_token_id).int()
    logits = model(input_ids=ids, mm_token_type_ids=types, **prompt.video).logits[0, len(prompt) - 1 : -1]
    return logits.log_softmax(-1)[range(len(reply)), reply]


def test_the_prompt_has_the_video_with_its_true_times_and_then_the_question(job):
    prompter, row = load_prompt_encoder(job.base, job), next(job.rows())
    pair = "<|vision_start|>" + "<|video_pad|>" * 4 + "<|vision_end|>"
    assert prompter.tokenizer.decode(prompter.prompt(row).tokens["input_ids"]) == (
        f"<|im_start|>system\nTell it.<|im_end|>\n<|im_start|>user\n<1.0 seconds>{pair}<5.0 seconds>{pair}"
        "Who lies?<|im_end|>\n<|im_start|>assistant\n"
    )
    assert prompter.tokenizer.decode(prompter.reply(row)) == row["reply"] + "<|im_end|>"


@pytest.mark.parametrize("opening", ["<think>\n", "<think>\n\n</think>\n\n"])
def test_a_template_that_opens_the_thinking_is_changed_for_good(job, tmp_path, opening):
    row = next(job.rows())
    usual = load_prompt_encoder(job.base, job).prompt(row).tokens["input_ids"]
    prompter = PromptEncoder(tiny_processor(texts=TEXTS, opening=opening), Path(job.work))
    assert torch.equal(prompter.prompt(row).tokens["input_ids"], usual)
    prompter.processor.save_pretrained(tmp_path)
    turns = [{"role": "user", "content": [{"type": "text", "text": "Why?"}]}]
    saved = AutoProcessor.from_pretrained(tmp_path).apply_chat_template(turns, add_generation_prompt=True)
    assert saved == "<|im_start|>user\nWhy?<|im_end|>\n<|im_start|>assistant\n"


@pytest.mark.parametrize("family", ["qwen3", "qwen2.5"])
def test_a_row_is_measured_exactly_and_refused_with_both_counts(job, family):
    prompter = PromptEncoder(tiny_processor(family), Path(job.work))
    for row in list(job.rows())[:2]:
        prompt, reply = len(prompter.prompt(row)), len(prompter.reply(row))
        limits = {"sft": prompt + reply, "rl": prompt + 100}
        assert measure(row, prompter, limits, 100) == (limits, None)
        lengths, (cause, message) = measure(row, prompter, limits, 101)
        video = prompter.video_tokens(Clip.of(row))
        assert (lengths, cause) == ({"sft": prompt + reply}, "too_long")
        assert f"SFT only. For RL it needs {video} video tokens and {prompt - video + 101} text tokens" in message


def test_frames_that_the_processor_refuses_or_that_are_damaged_are_named(job, tmp_path):
    prompter, row = PromptEncoder(tiny_processor(), tmp_path), next(job.rows())
    sliver = {**row, "clip": {**row["clip"], "width": 28 * 300, "height": 28}}
    assert measure(sliver, prompter, {"sft": 9999, "rl": 9999}, 1)[1][0] == "bad_video"
    noise_clip(tmp_path, 0, numbers=(0, 1))
    with pytest.raises(RecapkitError, match="holds 2 frames of 4"):
        prompter.prompt(row)


def test_sft_has_the_gradient_of_the_mean_over_reply_tokens_for_any_micro_batch(job):
    runs = [Run(job, stage_of(job, "sft", micro_batch=size)) for size in (1, 2, 4)]
    model, prompter = plain_model(job.base), load_prompt_encoder(job.base, job)
    rows = [json.loads(row) for row in runs[0].trainer.train_dataset["row"]]
    assert len({len(row["reply"]) for row in rows}) > 1
    (-torch.cat([plain_log_probs(model, prompter.prompt(row), prompter.reply(row)) for row in rows]).mean()).backward()
    gaps = [gap(run.gradients[0], gradient_of(model)) for run in runs]
    print("SFT gradient gaps:", gaps)
    assert max(gaps) < 1e-5


def test_grpo_has_the_gradient_of_its_formula_for_any_micro_batch(job, tuned, monkeypatch):
    reads = []
    monkeypatch.setattr(Clip, "frames", lambda *given, read=Clip.frames: reads.append(1) or read(*given))
    runs = [
        Run(
            replace(job, options={**job.options, "rollout_batch": size}),
            stage_of(job, "rl", micro_batch=size, base=tuned),
        )
        for size in (1, 4, 16)
    ]
    assert len(reads) == 4 * len(runs)
    rollouts, results = runs[0].rollouts, runs[0].results
    assert all([each.ids for each in run.rollouts] == [each.ids for each in rollouts] for run in runs)
    assert 0 < runs[0].figures["caption_nulls"] == sum(result["caption"] is None for result in results)
    assert any(result["format"] for result in results), "special tags must reach the server"

    sample = [json.loads(line) for line in Path(job.out, "rollouts.jsonl").read_bytes().splitlines()]
    assert [(row["step"], row["result"]["caption"]) for row in sample] == [(1, each["caption"]) for each in results[:4]]
    assert all(("alignment" in row["result"]) or not row["result"]["caption"] for row in sample)
    assert not any("alignment" in result for result in results[4:])
    assert runs[0].figures["caption_words"] == pytest.approx(fmean(result["caption_words"] for result in results))

    def advantage(part, place):
        known = [each[part] for each in results[place // 4 * 4 :][:4] if each[part] is not None]
        is_known = results[place][part] is not None and len(known) > 1
        return (results[place][part] - fmean(known)) / (stdev(known) + 1e-6) if is_known else 0

    model = plain_model(tuned)
    log_probs = [plain_log_probs(model, each.prompt, each.ids) for each in rollouts]
    outcome = torch.cat([-advantage("outcome", at) * values for at, values in enumerate(log_probs)])
    caption = torch.cat([-advantage("caption", at) * log_probs[at][list(r.caption)] for at, r in enumerate(rollouts)])
    assert outcome.any() and caption.any()
    (0.25 * outcome.mean() + 0.75 * caption.mean()).backward()
    gaps = [gap(run.gradients[0], gradient_of(model)) for run in runs]
    print("GRPO gradient gaps:", gaps, "between runs:", [gap(run.gradients[0], runs[0].gradients[0]) for run in runs])
    assert max(gaps) < 1e-4


def test_a_step_with_no_caption_tokens_still_learns_from_the_outcome(job, monkeypatch):
    tokenizer = load_prompt_encoder(job.base, job).tokenizer
    replies = [tokenizer.encode(f"<caption>Mara slaps Theo.<answer>{letter}</answer>") for letter in "ABAB"]
    monkeypatch.setattr(grpo, "sample_replies", lambda *_: replies)
    run = Run(job, stage_of(job, "rl", batch=1, micro_batch=2))
    assert (run.figures["caption_tokens"], run.figures["cut_off"]) == (0, 1)
    assert 0 < run.gradients[0].norm() < torch.inf


def test_the_clip_acts_on_a_second_update_from_the_same_rollouts(job, tuned):
    stage = stage_of(job, "rl", batch=2, micro_batch=8, steps=2, base=tuned)
    usual, wide = (
        Run(replace(job, trainer_args={"num_iterations": 2, **bounds}), stage)
        for bounds in ({}, {"epsilon": 1, "epsilon_high": 99})
    )
    assert len(usual.rollouts) == 8
    assert gap(usual.gradients[0], wide.gradients[0]) < 1e-5
    assert gap(usual.gradients[1], wide.gradients[1]) > 0.01


@pytest.mark.parametrize(("family", "lora_rank"), [("qwen3", 4), ("qwen2.5", None)])
def test_both_stages_change_the_language_model_and_not_the_vision_encoder(tmp_path, family, lora_rank):
    job = replace(prepared_job(tmp_path, family), lora_rank=lora_rank)
    sft = stage_of(job, "sft", micro_batch=2, target="sft-model")
    rl = stage_of(job, "rl", batch=2, micro_batch=4, base=sft.target, target="rl-model")
    sft, rl = (replace(stage, gradient_checkpointing=True) for stage in (sft, rl))
    steps.train(job, sft)
    with pytest.MonkeyPatch.context() as patch:
        # A random model earns nothing, and so would learn nothing.
        patch.setattr(grpo, "advantages", lambda rewards, _: [(-1) ** at for at in range(len(rewards))])
        steps.train(job, rl)
    for stage in (sft, rl):
        before, after = (plain_model(folder).state_dict() for folder in (stage.base, stage.target))
        changed = [name for name in before if not torch.equal(before[name], after[name])]
        assert changed and not any("visual" in name for name in changed)


def test_a_setting_that_grpo_would_ignore_is_refused(job):
    with pytest.raises(RecapkitError, match="beta, use_vllm would have no effect"):
        Run(replace(job, trainer_args={"use_vllm": True, "beta": 0.1}), stage_of(job, "rl", micro_batch=4))


@pytest.mark.parametrize("failure", ["refusal", "outage"])
def test_a_run_whose_rewards_fail_goes_on_from_its_last_rewarded_step(job, tmp_path, monkeypatch, capsys, failure):
    calls = []
    usual = dict.fromkeys(("outcome", "caption", "accuracy", "format"), 1)

    def score(_, rollouts):
        calls.append(1)
        if len(calls) <= 3 or not failure:
            return [{**usual, "failures": []} for _ in rollouts]
        if failure == "refusal":
            raise RecapkitError("Gone.")
        fault = {"part": "caption", "cause": "unreachable", "message": "Gone."}
        return [{**usual, "caption": None, "failures": [fault]} for _ in rollouts]

    monkeypatch.setattr(RewardClient, "score", score)
    shutil.copy(Path(job.work, "rl.arrow"), tmp_path)
    job = replace(
        job, out=str(tmp_path), work=str(tmp_path), save_steps=2, options={**job.options, "max_reply_tokens": 2}
    )
    stage = stage_of(job, "rl", batch=1, micro_batch=4, steps=8, target=tmp_path / "model")
    with pytest.raises(RecapkitError, match="Gone"):
        steps.train(job, stage)
    failure = None
    steps.train(job, stage)
    assert "goes on from step 3." in capsys.readouterr().out
    assert [step["caption_nulls"] for step in json.loads((tmp_path / "stages/rl.json").read_text())] == [0] * 8
    sample = [json.loads(line) for line in (tmp_path / "rollouts.jsonl").read_bytes().splitlines()]
    assert [(row["step"], row["result"]["caption"]) for row in sample[::4]] == [(step, 1) for step in range(1, 9)]
