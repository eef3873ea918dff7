"""Turns a row into model inputs: the same tokens and pixels that the model sees in evaluation."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import torch
from trl.chat_template_utils import get_chat_template_end_of_turn_token_id

from recapkit._caption_first import remove_think_prefill
from recapkit._errors import RecapkitError
from recapkit._train.drama.clip import Clip


@dataclass(frozen=True)
class Prompt:
    # The inputs that have one value per token, such as `input_ids`.
    tokens: dict[str, torch.Tensor]
    # The pixel values and their grid.
    video: dict[str, torch.Tensor]

    def __len__(self) -> int:
        return len(self.tokens["input_ids"])


class PromptEncoder:
    """Encodes prompts and replies. `frames` is the folder of extracted frames. It may patch the chat template."""

    def __init__(self, processor: Any, frames: Path) -> None:
        if getattr(processor, "video_processor", None) is None or not processor.chat_template:
            raise RecapkitError(
                "--base has no video processor or no chat template. Use a Qwen-VL chat model, "
                "such as Qwen/Qwen3-VL-8B-Instruct."
            )
        self.processor = processor
        self.tokenizer = processor.tokenizer
        self._frames = frames
        remove_think_prefill(processor)
        end = get_chat_template_end_of_turn_token_id(processor)
        self.end_id: int = self.tokenizer.eos_token_id if end is None else end
        self.pad_id: int = self.end_id if self.tokenizer.pad_token_id is None else self.tokenizer.pad_token_id
        self.video_tokens = cache(self._video_tokens)
        self._grid = cache(self._blank_grid)

    def prompt(self, row: Mapping[str, Any]) -> Prompt:
        clip = Clip.of(row)
        encoded = self.processor(
            text=[self._text(row["system"], row["user"])],
            videos=[clip.frames(self._frames)],
            video_metadata=[clip.timing()],
            do_sample_frames=False,
            add_special_tokens=False,
            return_tensors="pt",
        )
        tensors = {name: value for name, value in encoded.items() if isinstance(value, torch.Tensor)}
        per_token = [name for name in tensors if name.endswith(("_ids", "_mask"))]
        return Prompt({name: tensors.pop(name)[0] for name in per_token}, tensors)

    def vllm_prompt(self, row: Mapping[str, Any]) -> dict[str, Any]:
        """The same prompt before the processor, which vLLM runs itself. Its frames must not be sampled again."""
        clip = Clip.of(row)
        frames = clip.frames(self._frames).permute(0, 2, 3, 1).numpy()
        return {
            "prompt_token_ids": self._ids(self._text(row["system"], row["user"])),
            "multi_modal_data": {"video": [(frames, {**clip.timing(), "do_sample_frames": False})]},
        }

    def reply(self, row: Mapping[str, Any]) -> list[int]:
        """Tokenises the reply directly: the chat template may move `<think>`, or delete the caption before it."""
        return [*self._ids(row["reply"]), self.end_id]

    def text_tokens(self, row: Mapping[str, Any]) -> int:
        """The prompt's length is this plus `video_tokens`. Neither has to load a frame."""
        return len(self._ids(self._text(row["system"], row["user"])))

    def _video_tokens(self, clip: Clip) -> int:
        video = {"video_grid_thw": self._grid(len(clip.numbers), clip.height, clip.width)}
        placeholder = self.processor.replace_video_token({**video, "video_metadata": [clip.timing()]}, 0)
        bare = self._text("", "")
        [filled], _ = self.processor.get_text_with_replacements([bare], videos_replacements=[placeholder])
        return len(self._ids(filled)) - len(self._ids(bare))

    def _blank_grid(self, count: int, height: int, width: int) -> Any:
        blank = torch.zeros(count, 3, height, width, dtype=torch.uint8)
        return self.processor.video_processor([blank], do_sample_frames=False, return_tensors="pt")["video_grid_thw"]

    def _text(self, system: str, user: str) -> str:
        turns = [
            {"role": "system", "content": [{"type": "text", "text": system}]},
            {"role": "user", "content": [{"type": "video"}, {"type": "text", "text": user}]},
        ]
        return str(self.processor.apply_chat_template(turns, add_generation_prompt=True, tokenize=False))

    def _ids(self, text: str) -> list[int]:
        return list(self.tokenizer.encode(text, add_special_tokens=False, verbose=False))
