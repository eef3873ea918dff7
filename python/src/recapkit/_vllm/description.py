"""Describes a model's config and tokenizer to the CLI. src/memento/decode/vllm/description.ts has the same fields."""

from __future__ import annotations

import os
import re
from typing import Any

from transformers import AutoConfig, AutoTokenizer, GenerationConfig
from transformers.convert_slow_tokenizer import bytes_to_unicode
from transformers.utils import cached_file

from recapkit._errors import RecapkitError
from recapkit.memento._model_info import cache_values_per_token, context_length, eos_ids

BYTE_TOKEN = re.compile(r"<0x([0-9A-F]{2})>")


def describe_model(model: str, **options: Any) -> tuple[Any, dict[str, Any]]:
    """Returns the model's tokenizer and its description."""
    try:
        config = AutoConfig.from_pretrained(model, **options)
        tokenizer = AutoTokenizer.from_pretrained(model, **options)
    except (OSError, ValueError) as error:
        raise RecapkitError(f"--model {model} cannot be read: {error}") from error
    # For a folder with no tokenizer, Transformers makes one that has only special tokens.
    if not tokenizer.encode("a b", add_special_tokens=False):
        raise RecapkitError(f"--model {model} has no tokenizer. Save it there with tokenizer.save_pretrained.")
    try:
        generation = GenerationConfig.from_pretrained(model, revision=options.get("revision", "main"))
    except OSError:
        generation = None
    text = config.get_text_config()
    template = tokenizer.chat_template
    bos = tokenizer.bos_token_id
    ends = [getattr(source, "eos_token_id", None) for source in (tokenizer, generation or text)]
    return tokenizer, {
        "folder": os.path.dirname(cached_file(model, "config.json", revision=options.get("revision"))),
        "architecture": config.model_type,
        "dtype": str(config.dtype or "float32").removeprefix("torch."),
        "positions": context_length(config),
        "values_per_token": cache_values_per_token(config),
        "memento": getattr(config, "memento", None),
        "chat_template": template.get("default") if isinstance(template, dict) else template,
        "pieces": [piece.decode("latin-1") for piece in token_bytes(tokenizer, text.vocab_size)],
        "bos_token": bos if tokenizer.encode("a")[0] == bos else None,
        "bos_text": tokenizer.bos_token or "",
        "eos_text": tokenizer.eos_token or "",
        "end_tokens": sorted(eos_ids(*ends)),
        "control_tokens": {
            added.content: token
            for token, added in tokenizer.added_tokens_decoder.items()
            if added.special and token < text.vocab_size
        },
    }


def token_bytes(tokenizer: Any, size: int) -> list[bytes]:
    """Each token's bytes. `decode` cannot give them: it drops a leading space, and replaces part of a character."""
    byte_of = {character: byte for byte, character in bytes_to_unicode().items()}
    is_byte_level = bytes_to_unicode()[ord(" ")] in "".join(tokenizer.tokenize("a b"))

    def spell(name: str) -> bytes:
        if is_byte_level:
            return bytes(map(byte_of.__getitem__, name)) if all(each in byte_of for each in name) else name.encode()
        byte = BYTE_TOKEN.fullmatch(name)
        return bytes.fromhex(byte[1]) if byte else name.replace("▁", " ").encode()

    pieces = {token: spell(name) for name, token in tokenizer.get_vocab().items()}
    pieces.update({token: added.content.encode() for token, added in tokenizer.added_tokens_decoder.items()})
    # A model's embedding is often padded past the tokenizer's last token.
    return [pieces.get(token, b"") for token in range(size)]
