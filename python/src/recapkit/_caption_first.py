from __future__ import annotations

from typing import Any

# Wraps a chat template to drop its trailing `<think>`. It is saved with the model, so serving matches training.
WITHOUT_THINKING = """{%% set prompt_so_far %%}
%s{%% endset %%}
{{- prompt_so_far.rpartition('<think>')[0] if add_generation_prompt and prompt_so_far.rstrip().endswith('think>')
    else prompt_so_far }}"""


def remove_think_prefill(processor: Any) -> None:
    """Patches a chat template whose prompt ends in `<think>`, because a reply must begin with its caption instead."""
    turns = [{"role": "user", "content": [{"type": "text", "text": "?"}]}]
    if processor.apply_chat_template(turns, add_generation_prompt=True, tokenize=False).rstrip().endswith("think>"):
        processor.chat_template = WITHOUT_THINKING % processor.chat_template.removesuffix("\n")
