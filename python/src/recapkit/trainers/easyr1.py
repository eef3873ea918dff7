"""For EasyR1, whose loader gives the processor a clip's frames without their times, and has no limit on their number.

End `verl/utils/dataset.py` with `process_video = video_reader(max_frames=192)`. Its loader, its rollouts and its
training pass all take that name from there, so they see the same frames.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, wraps
from typing import Any

__all__ = ["video_reader"]

_TIMING = "recapkit_timing"


def video_reader(max_frames: int) -> Callable[..., Any]:
    """Returns a replacement for EasyR1's `process_video`, whose frames carry their timestamps to the processor."""
    _patch_video_processor()

    def process_video(
        video: str,
        min_pixels: int,
        max_pixels: int,
        video_fps: float,
        return_fps: bool = False,
        return_metadata: bool = False,
    ) -> Any:
        from qwen_vl_utils import fetch_video

        sampling = {"fps": video_fps, "max_frames": max_frames, "min_pixels": min_pixels, "max_pixels": max_pixels}
        clip, rate = fetch_video({"video": video, **sampling}, return_video_sample_fps=True, return_video_metadata=True)
        frames, timing = clip
        setattr(frames, _TIMING, timing)
        read = clip if return_metadata else frames
        return (read, rate) if return_fps else read

    return process_video


@cache
def _patch_video_processor() -> None:
    from transformers.video_processing_utils import BaseVideoProcessor

    preprocess = BaseVideoProcessor.preprocess

    @wraps(preprocess)
    def with_timing(self: Any, videos: Any, **settings: Any) -> Any:
        if isinstance(videos, list) and all(hasattr(frames, _TIMING) for frames in videos):
            settings.update(video_metadata=[getattr(frames, _TIMING) for frames in videos], do_sample_frames=False)
        return preprocess(self, videos, **settings)

    BaseVideoProcessor.preprocess = with_timing
