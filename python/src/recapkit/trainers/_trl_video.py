from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from torchvision.transforms.functional import to_pil_image

from recapkit._caption_first import remove_think_prefill
from recapkit.trainers._video import encode_rows, read_clip

IGNORE_INDEX = -100


def video_collator(processor: Any, **sampling: float) -> Callable[[Sequence[Mapping[str, Any]]], Any]:
    """A video collator for `SFTTrainer`, with the loss on the reply only. `sampling` is as in qwen-vl-utils."""
    remove_think_prefill(processor)

    def collate(rows: Sequence[Mapping[str, Any]]) -> Any:
        pairs = [(row["messages"], {"video": row["videos"][0], **sampling}) for row in rows]
        batch, is_reply = encode_rows(processor, pairs)
        batch["labels"] = batch["input_ids"].masked_fill(~is_reply, IGNORE_INDEX)
        return batch

    return collate


def frames_as_images(processor: Any, **sampling: float) -> Callable[[Mapping[str, Any]], dict[str, Any]]:
    """A dataset transform that turns a video into images, since `GRPOTrainer` passes no video to the loss.

    Each frame comes after its timestamp, as in `recapkit drama eval --frames-as images`.
    """
    remove_think_prefill(processor)
    # Lowers the processor's minimum area, since Qwen3-VL would otherwise enlarge any frame of under 65,536 pixels.
    processor.image_processor.size["shortest_edge"] = sampling["min_pixels"] // 2

    def transform(batch: Mapping[str, Any]) -> dict[str, Any]:
        prompts, images = [], []
        for (system, user), [path] in zip(batch["prompt"], batch["videos"]):
            frames, timing = read_clip(processor, {"video": path, **sampling})
            labels = [f"{number / timing['fps']:.1f} s" for number in timing["frames_indices"]]
            shown = [part for label in labels for part in ({"type": "text", "text": label}, {"type": "image"})]
            prompts.append([system, {"role": "user", "content": shown + user["content"][1:]}])
            images.append([to_pil_image(frame) for frame in frames])
        return {**batch, "prompt": prompts, "images": images}

    return transform
