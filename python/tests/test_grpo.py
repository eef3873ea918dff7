"""A real GRPOTrainer on a tiny model, whose words are whole blocks so that chance finds the format."""

import json

from rows import GRAPH, STORY

from recapkit.rewards.trl import DramaReward

CAPTIONS = [STORY, "Mara slaps Theo.", "Odile sings.", "Theo slaps Mara."]
WORDS = [
    "<eos>",
    "who",
    *(f"<caption>{text}</caption>" for text in CAPTIONS),
    "<think>So.</think>",
    "<answer>A</answer>",
    "<answer>B</answer>",
]


def test_training_raises_the_reward(settings, tmp_path):
    from datasets import Dataset
    from tokenizers import Tokenizer, models
    from transformers import LlamaConfig, LlamaForCausalLM, PreTrainedTokenizerFast, set_seed
    from trl import GRPOConfig, GRPOTrainer

    set_seed(0)
    vocabulary = Tokenizer(models.WordLevel({word: index for index, word in enumerate(WORDS)}, unk_token="who"))
    tokenizer = PreTrainedTokenizerFast(tokenizer_object=vocabulary, eos_token="<eos>", pad_token="<eos>")
    shape = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 2, "num_attention_heads": 2}
    LlamaForCausalLM(LlamaConfig(vocab_size=len(WORDS), eos_token_id=0, pad_token_id=0, **shape)).save_pretrained(
        tmp_path / "tiny"
    )
    graphs = tmp_path / "gt_graphs.json"
    graphs.write_text(json.dumps({"video_0": GRAPH}))

    trainer = GRPOTrainer(
        model=str(tmp_path / "tiny"),
        processing_class=tokenizer,
        reward_funcs=DramaReward(graphs=graphs, sample=tmp_path / "out/rollouts.jsonl", **settings),
        train_dataset=Dataset.from_list([{"prompt": "who", "answer": "B", "video_id": "video_0"}] * 8),
        args=GRPOConfig(
            output_dir=str(tmp_path / "out"),
            max_steps=30,
            learning_rate=0.005,
            per_device_train_batch_size=32,
            num_generations=16,
            max_completion_length=3,
            logging_steps=1,
            use_cpu=True,
            bf16=False,
            report_to="none",
            save_strategy="no",
        ),
    )
    trainer.train()

    steps = [entry for entry in trainer.state.log_history if "reward" in entry]
    print("mean reward:", [round(step["reward"], 2) for step in steps])
    assert steps[-1]["reward"] > steps[0]["reward"] + 0.4
    assert steps[-1]["drama/recall"] > steps[0]["drama/recall"]
    sample = [json.loads(line) for line in (tmp_path / "out/rollouts.jsonl").read_bytes().splitlines()]
    assert [row["step"] for row in sample] == [step for step in range(1, 31) for _ in range(16)]
    assert any(row["result"].get("alignment", {}).get("candidate_claims") for row in sample)
