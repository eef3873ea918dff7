"""Rows, new embeddings and CISPO. test/memento-train.test.ts runs the command."""

import json
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch
import trl
from datasets import Dataset
from tiny_memento import CHATML, MARKS, byte_tokenizer, job_in, tiny_model, word_tokenizer
from transformers import AutoModelForCausalLM, AutoTokenizer
from trl.models.utils import disable_gradient_checkpointing

from recapkit import RecapkitError
from recapkit._train.job import Stage
from recapkit._train.memento import cispo, steps
from recapkit._train.memento.base import load_model, load_tokenizer
from recapkit._train.memento.collator import Collator
from recapkit._train.models import check_trainer_args
from recapkit._train.run import trainer_arguments
from recapkit.memento import Eviction
from recapkit.memento._attention import memento_attention
from recapkit.memento._model_info import saved_eviction

THINKING = "<|block_start|>Two and two.<|block_end|>\n<|summary_start|>Four.<|summary_end|>\n</think>\nIt is 4."
ROW = {
    "id": "a",
    "place": {},
    "problem": "2+2?",
    "response": f"<think>\n{THINKING}",
    "plain": "<think>\nTwo.\n</think>\n4",
}
ENTER_HOOKS = torch.autograd.graph.save_on_cpu.__enter__
STAGE = Stage("2", "", "", 2, 2, 1, 1, 2, learning_rate=0.01, schedule="constant", warmup=0, weight_decay=0)


def prepared(folder, rows, stages=("2",), template=CHATML, **options):
    byte_tokenizer(template).save_pretrained(folder / "base")
    tiny_model(vocabulary=259, tie_word_embeddings=options.pop("tied", False)).save_pretrained(folder / "base")
    (folder / "rows.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    job = job_in(folder, list(stages), folder / "base", **options)
    steps.prepare(job)
    return job, Dataset.from_file(str(folder / "rows.arrow"))


@pytest.mark.parametrize("name", ["qwen3", "qwen3_5_think", "deepseek_r1_distill", None])
def test_no_template_touches_the_thinking(name, tmp_path):
    template = name and (Path(trl.__file__).parent / f"chat_templates/{name}.jinja").read_text()
    job, [row] = prepared(tmp_path, [ROW], template=template)
    tokenizer, _ = load_tokenizer(job.base, job, with_delimiters=True)
    whole = tokenizer.decode(row["prompt_ids"] + row["response_ids"], skip_special_tokens=True)
    assert whole.endswith(f"<think>\n{THINKING}") and whole.count("<think>") == 1
    assert row["response_ids"][-1] == tokenizer.eos_token_id
    assert tokenizer.eos_token == ("<|im_end|>" if name and "qwen" in name else "<|endoftext|>")


@pytest.mark.parametrize("stage", ["2", "control"])
def test_the_control_loses_the_same_rows(stage, tmp_path, capsys):
    rows = [ROW, {**ROW, "id": "long", "response": "x" * 99}, {**ROW, "id": "odd", "problem": "<|im_end|>"}]
    _, kept = prepared(tmp_path, rows, [stage], max_tokens=99)
    said = [json.loads(line.split(" ", 1)[1]) for line in capsys.readouterr().out.splitlines() if '"row"' in line]
    assert [event["fault"] and event["fault"]["cause"] for event in said] == [None, "too_long", "control_token"]
    assert len(kept) == 1 and (max(kept[0]["response_ids"]) > 258) == (stage == "2")


def test_a_delimiter_starts_near_the_mean_of_its_words(tmp_path):
    job, _ = prepared(tmp_path, [ROW])
    tokenizer, added = load_tokenizer(job.base, job, with_delimiters=True)
    model = load_model(job.base, job, tokenizer, added)
    [token] = tokenizer.encode("<|summary_start|>")
    for table in (model.get_input_embeddings().weight, model.get_output_embeddings().weight):
        words = [" summary", " summarize", " brief", " recap", " overview"]
        mean = torch.stack([table[tokenizer.encode(word)].mean(0) for word in words]).mean(0)
        assert 0.006 < (table[token] - mean).pow(2).mean().sqrt() < 0.014


@pytest.mark.parametrize("tied", [False, True])
def test_lora_trains_the_delimiters_and_no_other_embedding(tied, tmp_path):
    job, _ = prepared(tmp_path, [ROW], tied=tied)
    # Transformers loads this, but refuses to save it.
    (tmp_path / "base/generation_config.json").write_text('{"temperature": 0.6}')
    job = replace(job, lora_rank=2)
    stage = replace(STAGE, base=job.base, target=str(tmp_path / "model"), gradient_checkpointing=True)
    steps.train(job, stage)
    before = load_model(job.base, job, *load_tokenizer(job.base, job, with_delimiters=True))
    after = AutoModelForCausalLM.from_pretrained(tmp_path / "model")
    for layer in ("get_input_embeddings", "get_output_embeddings"):
        moved = (getattr(before, layer)().weight != getattr(after, layer)().weight).any(1)
        assert moved.nonzero().flatten().tolist() == [259, 260, 261, 262]
    assert not torch.equal(before.model.layers[0].mlp.up_proj.weight, after.model.layers[0].mlp.up_proj.weight)
    assert AutoTokenizer.from_pretrained(tmp_path / "model").eos_token_id in after.generation_config.eos_token_id


@pytest.mark.parametrize("field", ["max_length", "packing", "top_p", "save_only_model"])
def test_a_field_that_would_be_ignored_or_would_spoil_a_resume_is_refused(field, tmp_path):
    with pytest.raises(RecapkitError, match=f"--trainer-args: .*{field}"):
        check_trainer_args(replace(job_in(tmp_path, ["rl" if field == "top_p" else "2"], ""), trainer_args={field: 1}))


def test_a_run_with_fewer_processes_than_planned_is_refused(tmp_path):
    job, _ = prepared(tmp_path, [ROW])
    with pytest.raises(RecapkitError, match="planned for 2 processes, and 1 started"):
        steps.train(job, replace(STAGE, base=job.base, accumulation=1))


def test_cispo_trains_under_the_mask_of_its_rollouts_and_learns(tmp_path, monkeypatch):
    def score(_, rollouts):
        return [{"reward": rollout["response"].split().count("d") / 40, "well_formed": False} for rollout in rollouts]

    monkeypatch.setattr(cispo.RewardClient, "score", score)
    tiny_model(initializer_range=0.1).save_pretrained(tmp_path / "base")
    model, tokenizer = AutoModelForCausalLM.from_pretrained(tmp_path / "base"), word_tokenizer()
    tokenizer.eos_token = "<eos>"
    stage = replace(STAGE, name="rl", steps=8, rollouts=8, micro_batch=8, gradient_checkpointing=True)
    job = job_in(tmp_path, ["rl"], "")
    rollouts = cispo.RolloutSettings(Collator(MARKS, Eviction(max_block_tokens=2)), {0}, 40, 16)
    rows = Dataset.from_list([{"prompt": prompt, "reference": "{}"} for prompt in ["[5]", "[6, 7, 7]"] * 8])
    gaps, forced = [], []

    class Checked(cispo.CispoTrainer):
        def _compute_loss(self, model, inputs):
            ids, mask = (
                torch.cat([inputs[f"prompt_{part}"], inputs[f"completion_{part}"]], 1) for part in ("ids", "mask")
            )
            logprobs, _, _ = self._get_per_token_logps_and_entropies(
                model, ids, mask, inputs["completion_ids"].shape[1]
            )
            gaps.append((logprobs - inputs["sampling_per_token_logps"]).abs().max().item())
            forced.extend(inputs["completion_ids"][inputs["tool_mask"] == 0].tolist())
            return super()._compute_loss(model, inputs)

    with memento_attention(model):
        args = trainer_arguments(trl.GRPOConfig, job, stage, **cispo.SETTINGS, num_generations=8)
        trainer = Checked(rollouts, model=model, processing_class=tokenizer, train_dataset=rows, args=args)
        trainer.train()

    assert max(gaps) < 1e-4 and set(forced) == {MARKS.block_end}
    rewards = [step["reward"] for step in trainer.state.log_history if "reward" in step]
    assert rewards[-1] > 2 * rewards[0]


def test_reads_the_settings_that_the_first_release_stored():
    stored = Path(__file__).parents[2] / "test/stored/v1/trained/model/config.json"
    config = SimpleNamespace(**json.loads(stored.read_text()))
    assert saved_eviction(config) == Eviction(
        keep_last_n_blocks=2, mask_delimiters=True, keep_last_block_for_answer=True
    )
    config.memento["format_version"] = 99
    with pytest.raises(RecapkitError, match="a later recapkit"):
        saved_eviction(config)


def test_offloading_outlasts_a_pause_in_checkpointing(tmp_path, monkeypatch):
    job, _ = prepared(tmp_path, [ROW])
    offloaded, counts = [], []
    monkeypatch.setattr(
        torch.autograd.graph.save_on_cpu, "__enter__", lambda hooks: offloaded.append(hooks) or ENTER_HOOKS(hooks)
    )
    step = trl.SFTTrainer.training_step

    def after_a_pause(trainer, model, *rest):
        # As RL does around each sampling.
        with disable_gradient_checkpointing(model, trainer.args.activation_checkpointing_kwargs):
            counts.append(len(offloaded))
        return step(trainer, model, *rest)

    monkeypatch.setattr(trl.SFTTrainer, "training_step", after_a_pause)
    stage = replace(STAGE, base=job.base, target=str(tmp_path / "model"), gradient_checkpointing=True, offload=True)
    steps.train(job, stage)
    assert counts == [0, 2, 4, 6]
