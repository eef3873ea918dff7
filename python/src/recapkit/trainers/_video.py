"""Reads clips with timestamps. Without them, Qwen3-VL's processor assumes 24 fps and keeps one frame in twelve."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import torch

Turns = Sequence[Mapping[str, Any]]


def read_clip(processor: Any, video: Mapping[str, Any]) -> tuple[torch.Tensor, dict[str, Any]]:
    """`video` is a path and sampling settings, as qwen-vl-utils takes them. The frames come back already resized."""
    from qwen_vl_utils import fetch_video

    frames, timing = fetch_video(dict(video), processor.image_processor.patch_size, return_video_metadata=True)
    return frames.clamp(0, 255).byte(), timing


def encode_rows(processor: Any, rows: Sequence[tuple[Turns, Mapping[str, Any]]]) -> tuple[Any, torch.Tensor]:
    """Returns left-padded model inputs for conversations with videos, and a mask of the last turn's tokens."""
    clips = [read_clip(processor, video) for _, video in rows]
    prompts = [processor.apply_chat_template(turns[:-1], add_generation_prompt=True) for turns, _ in rows]
    # The reply bypasses the chat template, which may delete the caption before `<think>`.
    replies = [turns[-1]["content"][0]["text"] + processor.tokenizer.eos_token for turns, _ in rows]
    batch = processor(
        text=[prompt + reply for prompt, reply in zip(prompts, replies)],
        videos=[frames for frames, _ in clips],
        video_metadata=[timing for _, timing in clips],
        do_sample_frames=False,
        do_resize=False,
        add_special_tokens=False,
        padding=True,
        padding_side="left",
        return_tensors="pt",
    )
    lengths = torch.tensor([len(processor.tokenizer.encode(reply, add_special_tokens=False)) for reply in replies])
    return batch, torch.arange(batch["input_ids"].shape[1], 0, -1) <= lengths[:, None]
