"""Supervised fine-tuning, with the loss on the reply only."""

from __future__ import annotations

import json
from typing import Any

import torch
from transformers import Trainer

from recapkit._train.drama.batch import reply_log_probs
from recapkit._train.drama.prompts import Prompter

Rows = list[dict[str, Any]]


class ReplyTrainer(Trainer):
    """The loss is the mean over all reply tokens of a step, across all processes.

    Pixels are loaded only in `compute_loss`, since Trainer prefetches a whole step and one clip takes up to 230 MB.
    """

    loss_is_scaled_for_ga = True

    def __init__(self, prompter: Prompter, **settings: Any) -> None:
        self._prompter = prompter
        super().__init__(data_collator=_unpacked, processing_class=prompter.processor, **settings)

    def _get_num_items_in_batch(self, batch_samples: list[Rows], device: torch.device) -> Any:
        own = sum(len(self._prompter.reply(row)) for rows in batch_samples for row in rows)
        return self.accelerator.reduce(torch.tensor(own, device=device), "sum")

    def floating_point_ops(self, inputs: Rows) -> int:
        return 0

    def compute_loss(self, model: Any, inputs: Rows, *_: Any, num_items_in_batch: torch.Tensor) -> torch.Tensor:
        prompter = self._prompter
        prompts, replies = [prompter.prompt(row) for row in inputs], [prompter.reply(row) for row in inputs]
        log_probs = reply_log_probs(model, prompts, replies, pad_id=prompter.pad_id, device=self.accelerator.device)
        # Gradients are averaged over processes, so this scales the loss to give their sum.
        return -torch.cat(log_probs).sum() / num_items_in_batch * int(self.accelerator.num_processes)


def _unpacked(stored: list[dict[str, str]]) -> Rows:
    return [json.loads(each["row"]) for each in stored]
