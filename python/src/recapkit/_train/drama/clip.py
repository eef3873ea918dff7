"""Loads a clip's frames. The CLI stores them as the same JPEGs that `drama eval` sends."""

from __future__ import annotations

import io
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image
from transformers.video_utils import VideoMetadata

from recapkit._errors import RecapkitError

JPEG_START, JPEG_END = b"\xff\xd8", b"\xff\xd9"


@dataclass(frozen=True)
class Clip:
    # A file of concatenated JPEGs.
    file: str
    # The frames' indexes, from 0, in a video of `total` frames at `rate` frames per second.
    numbers: tuple[int, ...]
    total: int
    rate: float
    width: int
    height: int

    @classmethod
    def of(cls, row: Mapping[str, Any]) -> Clip:
        return cls(**{**row["clip"], "numbers": tuple(row["clip"]["numbers"])})

    def timing(self) -> VideoMetadata:
        """Without this metadata the processor guesses the frame rate, and gives the model wrong timestamps."""
        return VideoMetadata(
            total_num_frames=self.total,
            fps=self.rate,
            duration=self.total / self.rate,
            frames_indices=list(self.numbers),
        )

    def frames(self, folder: Path) -> torch.Tensor:
        """Returns uint8 pixels, as (frame, channel, height, width)."""
        path = folder / self.file
        try:
            bodies = path.read_bytes()[len(JPEG_START) : -len(JPEG_END)].split(JPEG_END + JPEG_START)
            images = [
                np.asarray(Image.open(io.BytesIO(JPEG_START + body + JPEG_END)).convert("RGB")) for body in bodies
            ]
            if len(images) != len(self.numbers):
                raise OSError(f"it holds {len(images)} frames of {len(self.numbers)}")
        except OSError as error:
            raise RecapkitError(f"{path} cannot be read: {error}. Delete it, and run the command again.") from error
        return torch.from_numpy(np.stack(images)).permute(0, 3, 1, 2)
