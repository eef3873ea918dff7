"""The code in each export's README, run on tiny models: what gets loss, what changes, which frames come."""

import json
import os
import re
import runpy
import shlex
import subprocess
from functools import partial
from importlib import import_module
from pathlib import Path

import datasets
import pytest
import torch
import trl
from rows import GRAPH, STORY
from tiny_memento import byte_tokenizer, dense_logprobs, tiny_model
from tiny_video_model import save_tiny_model
from transformers import AutoModelForCausalLM, AutoModelForImageTextToText, AutoProcessor, AutoTokenizer

from recapkit import RewardClient

TRACE = {"problem": "Add.", "blocks": ["One and one.", "So two."], "summaries": ["Sum.", "Two."], "answer": "2"}
QUESTION = {"video_id": "v0", "q_type": "OE", "question": "Who?", "answer": "Mara", "caption": STORY, "thinking": "So."}
REPLY = f"<caption>\n{STORY}\n</caption>\n<think>\nSo.\n</think>\n<answer>\nMara\n</answer><|im_end|>"


def export(wing, source, trainer, out, *flags):
    """Gives the README's blocks of code."""
    command = [os.environ["RECAPKIT_BIN"], wing, "export", source, "--to", trainer, "--out", out, *flags]
    subprocess.run(command, check=True, capture_output=True)
    return re.findall(r"```\w+\n(.*?)```", Path(out, "README.md").read_text(), re.DOTALL)


@pytest.fixture
def batches(monkeypatch, tmp_path):
    """Keeps what each pass of SFT is given, with its loss. Training lasts one step."""
    seen = []

    def compute_loss(self, model, inputs, *more, usual=trl.SFTTrainer.compute_loss, **settings):
        seen.append(dict(inputs))
        seen[-1]["loss"] = usual(self, model, inputs, *more, **settings)
        return seen[-1]["loss"]

    monkeypatch.setattr(trl.SFTTrainer, "compute_loss", compute_loss)
    monkeypatch.setattr(trl, "SFTConfig", partial(trl.SFTConfig, max_steps=1))
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "cache")
    return seen


@pytest.fixture
def memento_recipe(tmp_path, monkeypatch):
    (tmp_path / "in.jsonl").write_text(json.dumps(TRACE))

    def recipe(trainer, *flags):
        blocks = export("memento", tmp_path / "in.jsonl", trainer, tmp_path / "rows", *flags)
        monkeypatch.chdir(tmp_path / "rows")
        return blocks

    return recipe


@pytest.fixture
def base(tmp_path, monkeypatch):
    byte_tokenizer().save_pretrained(tmp_path / "base")
    # With spare rows, as Qwen's has.
    tiny_model(vocabulary=270).save_pretrained(tmp_path / "base")
    monkeypatch.setenv("MODEL", str(tmp_path / "base"))


def response_of(batch, tokenizer):
    return tokenizer.decode(batch["labels"][batch["labels"] != -100])


def test_trl_trains_both_stages_on_the_response_alone(memento_recipe, base, batches):
    exec(memento_recipe("trl")[0], {})
    tokenizer = AutoTokenizer.from_pretrained("../trained/stage-2")
    response = json.loads(Path("train.jsonl").read_text())["messages"][1]["content"]
    assert [response_of(batch, tokenizer) for batch in batches] == [f"{response}<|im_end|>"] * 2

    first, second = (AutoModelForCausalLM.from_pretrained(f"../trained/stage-{stage}") for stage in (1, 2))
    assert not any(torch.equal(*pair) for pair in zip(first.parameters(), second.parameters()))
    marks = tokenizer.encode("<|block_start|><|block_end|><|summary_start|><|summary_end|>")
    assert len(marks) == 4
    assert (first.model.embed_tokens.weight != second.model.embed_tokens.weight)[marks].any(1).all()

    ids, start = batches[1]["input_ids"][0].tolist(), int((batches[1]["labels"] == -100).sum())
    opens, closes, _, ends = ([at for at, token in enumerate(ids) if token == mark] for mark in marks)
    hidden = [(opening + 1, closing, end) for opening, closing, end in zip(opens, closes, ends)]
    row = {"prompt_ids": ids[:start], "response_ids": ids[start:]}
    masked, full = (-dense_logprobs(first, row, spans).mean().item() for spans in (hidden, []))
    assert batches[1]["loss"].item() == pytest.approx(masked, abs=1e-4) != full


def test_trl_trains_the_control_with_no_new_tokens(memento_recipe, base, batches):
    exec(memento_recipe("trl", "--control")[0], {})
    tokenizer = AutoTokenizer.from_pretrained("../trained/stage-control")
    [batch] = batches
    assert re.fullmatch(r"<think>\nOne and one.\s+So two.\n</think>\n2<\|im_end\|>", response_of(batch, tokenizer))
    assert len(tokenizer) == len(byte_tokenizer())


@pytest.mark.parametrize(("trainer", "method"), [("ms-swift", "--tuner_type"), ("llama-factory", "--finetuning_type")])
def test_a_trainer_that_defaults_to_lora_trains_every_weight_and_hands_on_to_stage_2(memento_recipe, trainer, method):
    first, second = (shlex.split(block) for block in memento_recipe(trainer))
    assert first[first.index(method) + 1] == "full"
    assert second[second.index("--base") + 1].startswith(first[first.index("--output_dir") + 1])
    assert second[second.index("--stage") + 1] == "2"


@pytest.fixture(scope="module")
def video_model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    # Its template opens the thinking, and deletes what an assistant wrote before the end of that.
    save_tiny_model(folder, opening="<think>\n")
    return folder


@pytest.fixture
def drama_recipe(tmp_path, monkeypatch, video_model):
    def recipe(trainer, seconds):
        data = tmp_path / "data"
        (data / "clips").mkdir(parents=True)
        footage = ["-f", "lavfi", "-i", f"testsrc=size=64x64:rate=4:duration={seconds}", "-pix_fmt", "yuv420p"]
        subprocess.run(["ffmpeg", "-v", "error", *footage, data / "clips/v0.mp4"], check=True)
        (data / "rows.json").write_text(json.dumps([QUESTION]))
        (data / "gt_graphs.json").write_text(json.dumps({"v0": GRAPH}))
        (tmp_path / "system.txt").write_text("Tell it.")
        monkeypatch.setenv("DATA", str(tmp_path / "my rows"))
        monkeypatch.setenv("MODEL", str(video_model))
        monkeypatch.chdir(tmp_path)
        return export("drama", data, trainer, tmp_path / "my rows", "--system-prompt", tmp_path / "system.txt")

    return recipe


def times_in(text):
    return [float(time) for time in re.findall(r"(\d+\.\d) s", text)]


def test_trl_trains_the_language_model_on_the_whole_reply_to_every_frame(drama_recipe, video_model, batches):
    exec(drama_recipe("trl", seconds=6)[0], {})
    [batch], tokenizer = batches, AutoTokenizer.from_pretrained("out/sft")
    assert response_of(batch, tokenizer) == REPLY
    text = tokenizer.decode(batch["input_ids"][0])
    assert text.endswith(f"Who?<|im_end|>\n<|im_start|>assistant\n{REPLY}")
    assert times_in(text) == pytest.approx([0.3, 1.3, 2.3, 3.3, 4.3, 5.3], abs=0.25)
    before, after = (
        AutoModelForImageTextToText.from_pretrained(each).state_dict() for each in (video_model, "out/sft")
    )
    assert all(torch.equal(before[name], after[name]) == ("visual" in name) for name in before)


def test_trl_gives_grpo_every_frame_with_its_time(drama_recipe, batches, monkeypatch):
    scored, passes = [], []
    parts = {"format": 1, "accuracy": 1, "caption": 1}

    def score(_, rollouts, fill):
        scored.extend(rollouts)
        return [{"reward": at, "filled": {"reward": at}, **parts} for at in range(len(rollouts))]

    def compute_loss(self, model, inputs, usual=trl.GRPOTrainer._compute_loss):
        passes.append(inputs)
        return usual(self, model, inputs)

    def brief(usual=trl.GRPOConfig, **settings):
        few = {"max_steps": 1, "max_completion_length": 2, "gradient_accumulation_steps": 2, "num_generations": 2}
        return usual(**{**settings, **few})

    monkeypatch.setattr(RewardClient, "score", score)
    monkeypatch.setattr(trl.GRPOTrainer, "_compute_loss", compute_loss)
    monkeypatch.setattr(trl, "GRPOConfig", brief)
    exec(drama_recipe("trl", seconds=3)[1], {})
    prompt = AutoTokenizer.from_pretrained("out/rl").decode(passes[0]["prompt_ids"][0])
    assert len(passes[0]["image_grid_thw"]) == 6
    assert times_in(prompt) == pytest.approx([0, 0.5, 1, 1.5, 2, 2.5], abs=0.35)
    assert prompt.endswith("Who?<|im_end|>\n<|im_start|>assistant\n")
    assert [rollout["ground_truth"]["answer"] for rollout in scored] == ["Mara"] * 2
    assert len(Path("out/rl/rollouts.jsonl").read_bytes().splitlines()) == 2


@pytest.mark.parametrize(("seconds", "frames"), [(60, 120), (100, 192)])
def test_easyr1_keeps_every_frame_and_its_time_up_to_the_limit(drama_recipe, video_model, seconds, frames):
    patch = drama_recipe("easyr1", seconds)[0]
    loader = Path("verl/utils/dataset.py")
    loader.parent.mkdir(parents=True)
    loader.write_text("def process_video(): pass")
    subprocess.run(["sh", "-ec", patch + patch], check=True)
    assert loader.read_text().count("import") == 1

    # The calls of EasyR1's loader, and then that of its rollouts.
    read = partial(runpy.run_path(str(loader))["process_video"], "data/clips/v0.mp4", 32 * 32, 64 * 64, 2.0)
    (clip, rate), processor = read(return_fps=True), AutoProcessor.from_pretrained(video_model)
    inputs = processor(videos=[clip], text=["<|video_pad|>"], add_special_tokens=False, return_tensors="pt")
    assert 2 * inputs["video_grid_thw"][0, 0] == frames == round(rate * seconds)
    assert times_in(processor.decode(inputs["input_ids"][0]))[-1] == pytest.approx(seconds, abs=1)
    assert len(read(return_metadata=True)[1]["frames_indices"]) == frames


def test_verl_gets_the_frames_times_and_positions_that_the_model_would_use(drama_recipe, video_model):
    sft, rl = (
        dict(word.split("=", 1) for word in shlex.split(each) if "=" in word) for each in drama_recipe("verl", 6)
    )
    assert int(rl["trainer.save_freq"]) > 0
    loader = getattr(import_module(sft["data.custom_cls.path"].removeprefix("pkg://")), sft["data.custom_cls.name"])
    processor, model = (each.from_pretrained(video_model) for each in (AutoProcessor, AutoModelForImageTextToText))
    processor.get_rope_index = model.model.get_rope_index
    config = {"pad_mode": "no_padding", "max_length": int(sft["data.max_length"])}
    row = loader(parquet_files="my rows/sft.parquet", tokenizer=None, config=config, processor=processor)[0]
    assert processor.decode(row["input_ids"][row["loss_mask"] == 1]) == REPLY
    assert times_in(processor.decode(row["input_ids"])) == pytest.approx([0.3, 1.3, 2.3, 3.3, 4.3, 5.3], abs=0.25)
    ids = row["input_ids"][None]
    run = partial(model, input_ids=ids, **row["multi_modal_inputs"])
    own = run(mm_token_type_ids=2 * (ids == model.config.video_token_id).int()).logits
    assert torch.allclose(run(position_ids=row["position_ids"][:, None]).logits, own, atol=1e-5)


def test_sagas_sft_gets_a_model_whose_template_drops_the_placeholder(drama_recipe, video_model):
    before = (video_model / "chat_template.jinja").read_text()
    subprocess.run(["sh", "-ec", drama_recipe("saga", seconds=1)[0]], check=True)
    [row] = json.loads(Path("my rows/sft.json").read_text())
    text = AutoProcessor.from_pretrained(f"{video_model.name}-drama").apply_chat_template(row["messages"])
    assert text.endswith(f"<|vision_end|>Who?<|im_end|>\n<|im_start|>assistant\n{REPLY}\n")
    assert (video_model / "chat_template.jinja").read_text() == before
