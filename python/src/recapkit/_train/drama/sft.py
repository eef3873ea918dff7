"""Supervised fine-tuning, with the loss on the reply only."""

from __future__ import annotations

import json
from typing import Any

import torch
from peft import PeftModel
from transformers import Trainer
from trl.trainer.utils import add_fused_lm_head

from recapkit._train.drama.batch import reply_log_probs
from recapkit._train.drama.prompts import PromptEncoder

Rows = list[dict[str, Any]]


class ReplyTrainer(Trainer):
    """The loss is the mean over all reply tokens of a step, across all processes.

    Pixels are loaded only in `compute_loss`, since Trainer prefetches a whole step and one clip takes up to 230 MB.
    """

    loss_is_scaled_for_ga = True

    def __init__(self, encoder: PromptEncoder, **settings: Any) -> None:
        self._encoder = encoder
        super().__init__(data_collator=_parse_rows, processing_class=encoder.processor, **settings)
        add_fused_lm_head(self.model.get_base_model() if isinstance(self.model, PeftModel) else self.model)

    def _get_num_items_in_batch(self, batch_samples: list[Rows], device: torch.device) -> Any:
        local_tokens = sum(len(self._encoder.reply(row)) for rows in batch_samples for row in rows)
        return self.accelerator.reduce(torch.tensor(local_tokens, device=device), "sum")

    def floating_point_ops(self, inputs: Rows) -> int:
        return 0

    def compute_loss(self, model: Any, inputs: Rows, *_: Any, num_items_in_batch: torch.Tensor) -> torch.Tensor:
        encoder = self._encoder
        prompts, replies = [encoder.prompt(row) for row in inputs], [encoder.reply(row) for row in inputs]
        log_probs = reply_log_probs(model, prompts, replies, pad_id=encoder.pad_id, device=self.accelerator.device)
        # Gradients are averaged over processes, so this scales the loss to give their sum.
        return -torch.cat(log_probs).sum() / num_items_in_batch * int(self.accelerator.num_processes)


def _parse_rows(stored: list[dict[str, str]]) -> Rows:
    return [json.loads(each["row"]) for each in stored]
