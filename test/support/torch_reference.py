"""PyTorch's side of the logit comparison. It shares no code with the engine.

checkpoint BASE OUT      a hub model with the four delimiters added; BASE may also name a tiny random architecture
logits MODEL CASES OUT   float32 logits for each case of a JSON file: masked, with no eviction, and re-encoded
"""

import json
import sys

import torch
from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer

DELIMITERS = ["<|block_start|>", "<|block_end|>", "<|summary_start|>", "<|summary_end|>"]
TOKENIZER = "HuggingFaceTB/SmolLM2-135M-Instruct"
TINY = {
    "qwen3": {"head_dim": 64},
    "phi3": {"pad_token_id": 2},
    "olmo3": {"sliding_window": 48, "layer_types": ["sliding_attention"] * 3 + ["full_attention"]},
}


def checkpoint(base: str, out: str) -> None:
    torch.manual_seed(0)
    tokenizer = AutoTokenizer.from_pretrained(TOKENIZER if base in TINY else base)
    words = [tokenizer.encode(" " + name.strip("<|>").replace("_", " ")) for name in DELIMITERS]
    tokenizer.add_tokens(DELIMITERS, special_tokens=True)
    if base in TINY:
        sizes = {"hidden_size": 128, "intermediate_size": 256, "num_hidden_layers": 4, "num_attention_heads": 2}
        ids = {"vocab_size": len(tokenizer), "bos_token_id": 1, "eos_token_id": 2}
        config = AutoConfig.for_model(base, num_key_value_heads=1, initializer_range=0.1, **sizes, **ids, **TINY[base])
        model = AutoModelForCausalLM.from_config(config)
    else:
        model = AutoModelForCausalLM.from_pretrained(base)
        model.resize_token_embeddings(len(tokenizer), mean_resizing=False)
        table = model.get_input_embeddings().weight.data
        for token, related in zip(tokenizer.convert_tokens_to_ids(DELIMITERS), words):
            table[token] = table[related].mean(0)
    model.save_pretrained(out)
    tokenizer.save_pretrained(out)


def hidden_from(case: dict, delimiter_ids: list[int]) -> torch.Tensor:
    """For each position, the first one that cannot see it. The response is well formed."""
    tokens, settings = case["tokens"], case["eviction"]
    starts, ends, _, summary_ends = (
        [at for at, token in enumerate(tokens) if token == wanted and at >= case["prompt_length"]]
        for wanted in delimiter_ids
    )
    limits = torch.full([len(tokens)], len(tokens) + 1)
    keep = settings["keepLastNBlocks"]
    inset = 0 if settings["maskDelimiters"] or settings["restartMode"] else 1
    triggers = starts[1:] if settings["keepLastBlockForAnswer"] else summary_ends
    for start, end, trigger in zip(starts, ends, triggers[keep:] if keep >= 0 else []):
        limits[start + inset : end + 1 - inset] = trigger + 1
    return limits


def forward(model, tokens, positions, visible=True, wanted=None) -> torch.Tensor:
    distances = positions[:, None] - positions[None, :]
    allowed = (distances >= 0) & visible

    def additive(mask):
        return torch.zeros(mask.shape).masked_fill(~mask, torch.finfo(torch.float32).min)[None, None]

    mask = additive(allowed)
    if "sliding_attention" in (getattr(model.config, "layer_types", None) or []):
        window = additive(allowed & (distances < model.config.sliding_window))
        mask = {"full_attention": mask, "sliding_attention": window}
    kept = torch.tensor(wanted or [len(tokens) - 1])
    inputs = {"input_ids": tokens[None], "position_ids": positions[None], "attention_mask": mask}
    return model(**inputs, logits_to_keep=kept, use_cache=False).logits[0]


@torch.no_grad()
def logits(folder: str, cases_file: str, out: str) -> None:
    model = AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
    delimiter_ids = AutoTokenizer.from_pretrained(folder).convert_tokens_to_ids(DELIMITERS)
    with open(cases_file) as file:
        cases = json.load(file)
    rows, unmasked = [], {}
    for case in cases:
        tokens, probes = torch.tensor(case["tokens"]), case["probes"]
        positions = torch.arange(len(tokens))
        limits = hidden_from(case, delimiter_ids)
        if case["eviction"]["restartMode"]:
            # All that is left has been computed again, in place, with no evicted token in view.
            left = [(positions <= probe) & (limits > probe + 1) for probe in probes]
            rows += [forward(model, tokens[kept], positions[kept]) for kept in left]
        else:
            rows.append(forward(model, tokens, positions, positions[:, None] < limits[None, :], probes))
        key = json.dumps([case["tokens"], probes])
        if key not in unmasked:
            unmasked[key] = forward(model, tokens, positions, wanted=probes)
        rows.append(unmasked[key])
        kept = tokens[limits >= len(tokens)]
        rows.append(forward(model, kept, torch.arange(len(kept))))
    torch.cat(rows).numpy().tofile(out)


{"checkpoint": checkpoint, "logits": logits}[sys.argv[1]](*sys.argv[2:])
