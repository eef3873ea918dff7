"""Builds the text around a response. The response bypasses the chat template, which may delete its thinking."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

from recapkit._errors import RecapkitError
from recapkit.memento._model_info import DELIMITERS

PLAIN_TEMPLATE = (
    "{{ bos_token or '' }}{% for turn in messages %}{{ turn.role | capitalize }}:\n{{ turn.content }}"
    "{{ eos_token if turn.role == 'assistant' else '' }}{{ '\\n\\n' }}{% endfor %}"
    "{{ 'Assistant:\\n' if add_generation_prompt else '' }}"
)
OPEN_THINKING = re.compile(r"<think>\s*$")
EMPTY_THINKING = re.compile(r"<think>\s*</think>\s*$")
PLACEHOLDER_ANSWER = "recapkit-probe"


def prompt_for(problem: str, tokenizer: Any) -> str:
    turns = [{"role": "user", "content": problem}]
    prompt: str = tokenizer.apply_chat_template(turns, tokenize=False, add_generation_prompt=True)
    if EMPTY_THINKING.search(prompt):
        raise RecapkitError("The model's chat template turns thinking off. Give another with --chat-template.")
    return prompt


def continuation(prompt: str, response: str) -> str:
    """Drops the response's opening `<think>` if the prompt already ends with one."""
    return response.removeprefix("<think>").lstrip() if OPEN_THINKING.search(prompt) else response


def turn_ending(tokenizer: Any) -> list[int]:
    """The tokens that the template puts after an answer, up to and including the stop token."""
    turns = [{"role": "user", "content": "?"}, {"role": "assistant", "content": PLACEHOLDER_ANSWER}]
    _, found, rest = tokenizer.apply_chat_template(turns, tokenize=False).rpartition(PLACEHOLDER_ANSWER)
    if not found:
        raise RecapkitError("The model's chat template leaves out the answer. Give another with --chat-template.")
    tokens: list[int] = tokenizer.encode(rest, add_special_tokens=False)
    controls = control_tokens(tokenizer)
    stop = next((at for at, token in enumerate(tokens) if token in controls), None)
    if stop is None and tokenizer.eos_token_id is None:
        raise RecapkitError("The tokenizer has no end token, so the model could never stop. Set its eos_token.")
    return [tokenizer.eos_token_id] if stop is None else tokens[: stop + 1]


def control_tokens(tokenizer: Any) -> dict[int, str]:
    return {token: added.content for token, added in tokenizer.added_tokens_decoder.items() if added.special}


def control_token_finder(tokenizer: Any) -> Callable[[str], str | None]:
    """Returns a function that finds a special token in a text, other than the delimiters and the thinking tags."""
    ours = {*DELIMITERS, "<think>", "</think>"}
    controls = [name for name in control_tokens(tokenizer).values() if name not in ours]
    return lambda text: next((name for name in controls if name in text), None)
