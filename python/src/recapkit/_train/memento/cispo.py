"""RL with TRL's CISPO loss. Rollouts evict summarised reasoning blocks from the KV cache, and training masks them."""

from __future__ import annotations

import json
from dataclasses import dataclass
from random import Random
from typing import Any

import torch
from torch import Tensor
from trl import GRPOTrainer
from trl.models import unwrap_model_for_generation

from recapkit._client import RewardClient
from recapkit._errors import RecapkitError
from recapkit._train.checkpoints import save_finished_steps, score_on_all_processes
from recapkit._train.memento.chat import OPEN_THINKING
from recapkit._train.memento.collator import IGNORE_INDEX, Collator
from recapkit.memento._decode import Rollout, Sampling, decode
from recapkit.memento._eviction import EvictionRule

# The Memento paper's values. For CISPO, TRL's `epsilon_high` is the ratio's upper bound, so a clip of 0.2 is 1.2.
SETTINGS = {"loss_type": "cispo", "epsilon_high": 1.2, "beta": 0.001, "temperature": 1.0, "router_aux_loss_coef": 0.0}


@dataclass(frozen=True)
class RolloutSettings:
    collator: Collator
    stops: set[int]
    max_tokens: int
    batch_size: int


class CispoTrainer(GRPOTrainer):
    """A row's `prompt` is its token ids as JSON: TRL needs text, and a round trip through text may change the ids."""

    def __init__(self, rollouts: RolloutSettings, **settings: Any) -> None:
        self._rollouts = rollouts
        self._client = RewardClient()
        super().__init__(rollout_func=self._sample_rollouts, reward_funcs=self.correct, **settings)
        if self.is_fsdp_enabled:
            raise RecapkitError("Rollouts end at different times, which stalls FSDP. Use DeepSpeed or --lora for RL.")

    def _sample_rollouts(self, prompts: list[str], _: Any) -> dict[str, Any]:
        settings, collator = self._rollouts, self._rollouts.collator
        first = self.accelerator.process_index * len(prompts)
        rollouts = []
        for index, ids in enumerate(map(json.loads, prompts), first):
            rule = EvictionRule(collator.delimiters, collator.eviction, len(ids))
            # Seeded by position in the step, so that neither a restart nor the number of processes changes it.
            random = Random(f"{self.args.seed} {self.state.global_step} {index}")
            rollouts.append(Rollout(ids, settings.max_tokens - len(ids), rule, random))
        checkpointing = self.args.activation_checkpointing_kwargs
        with unwrap_model_for_generation(
            self.model_wrapped, self.accelerator, gradient_checkpointing_kwargs=checkpointing
        ) as model:
            decode(model, rollouts, Sampling(settings.stops, self.temperature), settings.batch_size)
        return {
            "prompt_ids": [each.prompt for each in rollouts],
            "completion_ids": [each.tokens for each in rollouts],
            "logprobs": [each.logprobs for each in rollouts],
            # Forced tokens were not the policy's choice, so they are left out of the loss.
            "env_mask": [list(map(int, each.was_sampled)) for each in rollouts],
        }

    def correct(
        self, prompts: list[str], completion_ids: list[list[int]], reference: list[str], **_: Any
    ) -> list[float | None]:
        """The reward function: grades each answer on the reward server. It decodes the ids to keep special tokens."""
        stops, text_of = self._rollouts.stops, self.processing_class.decode
        rollouts = [
            {
                "response": ("<think>" if OPEN_THINKING.search(text_of(json.loads(prompt))) else "")
                + text_of([token for token in ids if token not in stops]),
                "cut_off": ids[-1] not in stops,
                "problem": json.loads(problem),
            }
            for prompt, ids, problem in zip(prompts, completion_ids, reference)
        ]
        results = score_on_all_processes(lambda: self._client.score(rollouts), lambda: save_finished_steps(self))
        self._log_metric("well_formed", sum(result["well_formed"] for result in results) / len(results))
        return [result["reward"] for result in results]

    def _get_per_token_logps_and_entropies(
        self,
        model: Any,
        input_ids: Tensor,
        attention_mask: Tensor,
        logits_to_keep: int,
        batch_size: int | None = None,
        **_: Any,
    ) -> tuple[Tensor, Tensor | None, None]:
        """Repacks TRL's rows (left-padded prompts, right-padded responses), and scores them under the block mask."""
        start = input_ids.shape[1] - logits_to_keep
        is_token = attention_mask.bool()
        rows = [
            {"prompt_ids": ids[:start][real[:start]].tolist(), "response_ids": ids[start:][real[start:]].tolist()}
            for ids, real in zip(input_ids, is_token)
        ]
        size = batch_size or len(rows)
        logprobs, entropies = [], []
        for first in range(0, len(rows), size):
            batch = self._rollouts.collator(rows[first : first + size], input_ids.device)
            with self.accelerator.autocast():
                output = model(**batch, fused_lm_head=True)
            is_scored = batch["labels"][:, 1:] != IGNORE_INDEX
            logprobs.append(output.log_probs[is_scored])
            if output.entropy is not None:
                entropies.append(output.entropy[is_scored])

        def padded(parts: list[Tensor]) -> Tensor:
            return parts[0].new_zeros(len(rows), logits_to_keep).masked_scatter(is_token[:, start:], torch.cat(parts))

        return padded(logprobs), padded(entropies) if entropies else None, None
