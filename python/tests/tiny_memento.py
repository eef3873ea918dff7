"""Small random models, and the dense mask that the sparse one is compared with."""

import random

import torch
from tokenizers import Tokenizer, decoders, models, pre_tokenizers
from transformers import AutoConfig, AutoModelForCausalLM, PreTrainedTokenizerFast

from recapkit._train.job import Job
from recapkit.memento._eviction import Delimiters

MARKS = Delimiters(1, 2, 3, 4)
SHAPES = {
    "qwen3": {"head_dim": 16, "num_key_value_heads": 2, "intermediate_size": 64},
    "olmo3": {
        **{"num_key_value_heads": 4, "intermediate_size": 64, "pad_token_id": None},
        **{"sliding_window": 24, "layer_types": ["sliding_attention", "full_attention"]},
    },
    "gpt2": {"attn_pdrop": 0, "resid_pdrop": 0, "embd_pdrop": 0},
}
CHATML = (
    "{% for m in messages %}<|im_start|>{{ m.role + '\\n' + m.content }}<|im_end|>{{ '\\n' }}{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>{{ 'assistant\\n' }}{% endif %}"
)


def tiny_model(kind="qwen3", vocabulary=9, **more):
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 4, "initializer_range": 0.2}
    ids = {"vocab_size": vocabulary, "bos_token_id": None, "eos_token_id": None}
    return AutoModelForCausalLM.from_config(AutoConfig.for_model(kind, **{**sizes, **ids, **SHAPES[kind], **more}))


def word_tokenizer():
    """With the ids of MARKS. A random model over so few words writes whole blocks by chance."""
    words = ["<eos>", "<|block_start|>", "<|block_end|>", "<|summary_start|>", "<|summary_end|>", "a", "b", "c", "d"]
    vocabulary = Tokenizer(models.WordLevel({word: at for at, word in enumerate(words)}, unk_token="a"))
    return PreTrainedTokenizerFast(tokenizer_object=vocabulary)


def byte_tokenizer(template=CHATML):
    bytes_ = sorted(pre_tokenizers.ByteLevel.alphabet())
    tokenizer = Tokenizer(models.BPE({byte: at for at, byte in enumerate(bytes_)}, []))
    tokenizer.pre_tokenizer, tokenizer.decoder = pre_tokenizers.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
    tokenizer.add_special_tokens(["<|endoftext|>", "<|im_start|>", "<|im_end|>"])
    return PreTrainedTokenizerFast(tokenizer_object=tokenizer, eos_token="<|endoftext|>", chat_template=template)


def random_row(seed, blocks, prompt=7, memento=3):
    """`blocks` are their lengths."""
    draw = random.Random(seed)

    def words(count):
        return draw.choices([5, 6, 7, 8], k=count)

    pairs = [[1, *words(length), 2, 3, *words(memento), 4] for length in blocks]
    return {"prompt_ids": words(prompt), "response_ids": [*(token for pair in pairs for token in pair), *words(5)]}


def dense_visibility(length, hidden):
    visible = torch.ones(length, length, dtype=torch.bool).tril()
    for start, end, after in hidden:
        visible[after + 1 :, start:end] = False
    return visible


def dense_logprobs(model, row, hidden):
    """Of each response token, from stock attention under a full matrix."""
    tokens = torch.tensor(row["prompt_ids"] + row["response_ids"])
    visible = dense_visibility(len(tokens), hidden)
    mask = visible[None, None]
    if model.config.model_type == "olmo3":
        mask = {"full_attention": mask, "sliding_attention": visible.triu(1 - model.config.sliding_window)[None, None]}
    start = len(row["prompt_ids"])
    logits = model(input_ids=tokens[None], attention_mask=mask, use_cache=False).logits[0, start - 1 : -1]
    return logits.log_softmax(1).gather(1, tokens[start:, None]).flatten()


def job_in(folder, stages, base, **options):
    own = {"max_tokens": None, "chat_template": None, "eviction": {}, "full_attention_share": 0, **options}
    own["default_max_tokens"] = dict.fromkeys(stages, 32_768)
    common = {"seed": 0, "lora_rank": None, "precision": None, "save_steps": 100}
    places = {"base": str(base), "out": str(folder), "work": str(folder)}
    return Job("memento", **places, stage_names=stages, stages={}, **common, log_to=[], trainer_args={}, options=own)
