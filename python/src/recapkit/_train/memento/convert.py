"""Converts the trained model to GGUF with llama.cpp's converter, and copies its KV-cache eviction settings in."""

from __future__ import annotations

import json
import sys
from importlib import import_module
from pathlib import Path
from typing import Any
from unittest.mock import patch

from recapkit._train.job import Job


def convert(job: Job) -> None:
    settings = job.options["gguf"]
    sys.path.insert(0, settings["converter"])
    converter = import_module("convert_hf_to_gguf")
    text_model = import_module("conversion.base").TextModel
    name_pre_tokenizer, write_metadata = text_model.get_vocab_base_pre, text_model.prepare_metadata

    def name_or_assume_gpt2(self: Any, tokenizer: Any) -> Any:
        # The converter identifies a tokenizer by a hash of its output, so it rejects any that was trained from scratch.
        try:
            return name_pre_tokenizer(self, tokenizer)
        except NotImplementedError:
            if _splits_as_gpt2(json.loads(tokenizer.backend_tokenizer.to_str())):
                return "gpt-2"
            raise

    def write_eviction_too(self: Any, vocab_only: bool) -> None:
        write_metadata(self, vocab_only)
        self.gguf_writer.add_string("recapkit.memento", json.dumps(self.hparams["memento"]))

    # The converter identifies Phi-4's tokenizer by a class name that Transformers no longer saves.
    phi = import_module("conversion.phi").Phi3MiniModel
    is_sentencepiece = Path(settings["model"], "tokenizer.model").exists()
    flags = [f"--outfile={settings['file']}", f"--outtype={settings['type']}", f"--model-name={Path(job.out).name}"]
    with (
        patch.multiple(text_model, get_vocab_base_pre=name_or_assume_gpt2, prepare_metadata=write_eviction_too),
        patch.object(phi, "set_vocab", phi.set_vocab if is_sentencepiece else phi._set_vocab_gpt2),
        patch.object(sys, "argv", ["convert_hf_to_gguf.py", settings["model"], *flags]),
    ):
        converter.main()


def _splits_as_gpt2(tokenizer: dict[str, Any]) -> bool:
    pre_tokenizer = tokenizer["pre_tokenizer"] or {}
    is_gpt2 = (
        pre_tokenizer.get("type") == "ByteLevel"
        and pre_tokenizer["use_regex"]
        and not pre_tokenizer["add_prefix_space"]
    )
    return bool(is_gpt2) and tokenizer["normalizer"] is None
