"""A random memento model that every attention backend can run, so that the self-test downloads nothing."""

from __future__ import annotations

from pathlib import Path

import torch
from tokenizers import Tokenizer, models, pre_tokenizers
from transformers import AutoModelForCausalLM, PreTrainedTokenizerFast, Qwen3Config

from recapkit.memento._model_info import DELIMITERS, FORMAT_VERSION

TURN_TOKENS = ["<|end|>", "<|user|>", "<|assistant|>"]
WORDS = [*DELIMITERS, *TURN_TOKENS, "<think>", "</think>", *(f"w{index}" for index in range(247))]
TEMPLATE = (
    "{% for each in messages %}<|{{ each.role }}|>{{ each.content }}<|end|>{% endfor %}"
    "{% if add_generation_prompt %}<|assistant|>{% endif %}"
)


def save_tiny_model(folder: Path) -> None:
    words = Tokenizer(models.WordLevel({word: index for index, word in enumerate(WORDS)}, unk_token="w0"))
    words.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    # Other trainers mark the delimiters as special, so this does too.
    words.add_special_tokens([*DELIMITERS, *TURN_TOKENS])
    PreTrainedTokenizerFast(tokenizer_object=words, eos_token="<|end|>", chat_template=TEMPLATE).save_pretrained(folder)
    config = Qwen3Config(
        vocab_size=len(WORDS),
        hidden_size=128,
        intermediate_size=256,
        num_hidden_layers=2,
        head_dim=64,
        num_attention_heads=8,
        num_key_value_heads=4,
        # With weights this large, hiding a block changes the log-probabilities far more than rounding does.
        initializer_range=0.1,
        memento={"format_version": FORMAT_VERSION, "keep_last_n_blocks": 0},
    )
    torch.manual_seed(0)
    AutoModelForCausalLM.from_config(config, dtype=torch.bfloat16).save_pretrained(folder)
