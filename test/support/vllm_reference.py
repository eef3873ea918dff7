"""Saves a tiny memento model in a folder, and prints what Transformers makes of some chats on it."""

import json
import sys
from pathlib import Path

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from recapkit._vllm.tiny_model import save_tiny_model

folder, messages = sys.argv[1], json.loads(sys.argv[2])
save_tiny_model(Path(folder))
model = AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
tokenizer = AutoTokenizer.from_pretrained(folder)
# These defaults of the model's must not replace those of recapkit.
Path(folder, "generation_config.json").write_text(json.dumps({"max_new_tokens": 2, "repetition_penalty": 9.0}))

ids = tokenizer.apply_chat_template(messages, add_generation_prompt=True, return_dict=False)
names = tokenizer.convert_ids_to_tokens(ids)
# Only the assistant's block is hidden, and not one that the user wrote.
reply = names.index("<|assistant|>")
start, end, after = (names.index(name, reply) for name in ("<|block_start|>", "<|block_end|>", "<|summary_end|>"))
mask = torch.full((len(ids), len(ids)), -torch.inf).triu(1)
mask[after + 1 :, start + 1 : end] = -torch.inf
with torch.inference_mode():
    scores = [
        model(input_ids=torch.tensor([ids]), attention_mask=each).logits[0].log_softmax(1)
        for each in (mask[None, None], None)
    ]
masked, unmasked = ([each[at, token].item() for at, token in enumerate(ids[1:])] for each in scores)
print(json.dumps({"ids": ids, "masked": masked, "unmasked": unmasked, "next": scores[0][-1].tolist()}))
