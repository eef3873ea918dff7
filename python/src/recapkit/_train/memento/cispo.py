"""RL with TRL's CISPO loss. Rollouts evict summarised reasoning blocks from the KV cache, and training masks them."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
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
from recapkit._train.rollouts.gap import GapCheck
from recapkit._train.rollouts.seeds import rollout_seed
from recapkit._train.rollouts.vllm_sampler import Reply, Request, VllmSampler
from recapkit._train.sharding import gathered
from recapkit.memento._decode import Rollout, Sampling, decode
from recapkit.memento._eviction import EvictionRule, hidden_spans

# The Memento paper's values. For CISPO, TRL's `epsilon_high` is the ratio's upper bound, so a clip of 0.2 is 1.2.
SETTINGS = {"loss_type": "cispo", "epsilon_high": 1.2, "beta": 0.001, "temperature": 1.0, "router_aux_loss_coef": 0.0}
# TRL weighs each token by how much likelier the trainer finds it than vLLM did. Its default takes the product over a
# whole rollout, where the rounding errors of thousands of tokens would add up to a weight near 0.
VLLM_SETTINGS = {"vllm_importance_sampling_mode": "token_truncate", "disable_dropout": True}


@dataclass(frozen=True)
class RolloutSettings:
    collator: Collator
    stops: set[int]
    max_tokens: int
    batch_size: int  # For Transformers.
    vllm: Mapping[str, Any] | None = None  # The stage's sampler plan, if vLLM samples.


class CispoTrainer(GRPOTrainer):
    """A row's `prompt` is its token ids as JSON: TRL needs text, and a round trip through text may change the ids."""

    def __init__(self, rollouts: RolloutSettings, **settings: Any) -> None:
        self._rollouts = rollouts
        self._client = RewardClient()
        super().__init__(rollout_func=self._sample_rollouts, reward_funcs=self.correct, **settings)
        if not rollouts.vllm and self._dist.fsdp_version == 1:
            raise RecapkitError("Rollouts end at different times, which stalls FSDP 1. Set fsdp_version to 2.")
        if rollouts.vllm:
            eviction = {**asdict(rollouts.collator.eviction), "delimiters": list(rollouts.collator.delimiters)}
            self.vllm_generation = VllmSampler(
                self,
                rollouts.vllm,
                max_tokens=rollouts.max_tokens,
                stops=rollouts.stops,
                additional_config={"memento": eviction},
            )
            self._gap_check = GapCheck(self)
            # Set only now, or TRL would start a vLLM of its own. It syncs the weights before each step's rollouts.
            self.use_vllm, self._last_loaded_step = True, -1

    def _sample_rollouts(self, prompts: list[str], _: Any) -> dict[str, Any]:
        prompt_ids = [json.loads(prompt) for prompt in prompts]
        first = self.accelerator.process_index * len(prompts)
        if self.use_vllm:
            requests = [self._request(ids, index) for index, ids in enumerate(prompt_ids, first)]
            replies = self.vllm_generation.sample(requests)
        else:
            replies = self._decode(prompt_ids, first)
        return {
            "prompt_ids": prompt_ids,
            "completion_ids": [reply.ids for reply in replies],
            "logprobs": [reply.logprobs for reply in replies],
            # Forced tokens were not the policy's choice, so they are left out of the loss.
            "env_mask": [self._sampled_mask(prompt, reply.ids) for prompt, reply in zip(prompt_ids, replies)],
        }

    def _request(self, prompt: list[int], index: int) -> Request:
        return Request(
            {"prompt_token_ids": prompt},
            prompt,
            rollout_seed(self.args.seed, self.state.global_step, index),
            self._rollouts.max_tokens - len(prompt),
            # Training never hides a part of the prompt, even one that quotes delimiters.
            {"extra_args": {"assistant_turns": [len(prompt)]}},
        )

    def _decode(self, prompts: list[list[int]], first: int) -> list[Reply]:
        settings, rollouts = self._rollouts, []
        for index, ids in enumerate(prompts, first):
            # Seeded by position in the step, so that neither a restart nor the number of processes changes it.
            random = Random(f"{self.args.seed} {self.state.global_step} {index}")
            rollouts.append(Rollout(ids, settings.max_tokens - len(ids), self._rule_after(ids), random))
        checkpointing = self.args.activation_checkpointing_kwargs
        with (
            unwrap_model_for_generation(
                self.model_wrapped, self.accelerator, gradient_checkpointing_kwargs=checkpointing
            ) as model,
            gathered(self.model),
        ):
            decode(model, rollouts, Sampling(settings.stops, self.temperature), settings.batch_size)
        return [Reply(each.tokens, each.logprobs) for each in rollouts]

    def _rule_after(self, prompt: list[int]) -> EvictionRule:
        return EvictionRule(self._rollouts.collator.delimiters, self._rollouts.collator.eviction, len(prompt))

    def _sampled_mask(self, prompt: list[int], reply: list[int]) -> list[int]:
        rule, mask = self._rule_after(prompt), []
        for token in reply:
            if rule.forced not in (None, token):
                raise RecapkitError("The sampler let a block pass --max-block-tokens. Use --engine transformers.")
            mask.append(int(rule.forced is None))
            rule.feed(token)
        return mask

    def _compute_loss(self, model: Any, inputs: dict[str, Any]) -> Any:
        loss = super()._compute_loss(model, inputs)
        if self.use_vllm:
            is_sampled = (inputs["completion_mask"] * inputs["tool_mask"]).bool()
            # TRL keeps the sampling policy's log-probabilities whenever the weights may have changed since.
            trainers = inputs.get("old_per_token_logps", self._latest_logprobs)
            columns = (trainers, inputs["sampling_per_token_logps"], self._after_eviction(inputs["completion_ids"]))
            self._gap_check.add(*(column[is_sampled] for column in columns))
        return loss

    def _after_eviction(self, replies: Tensor) -> Tensor:
        """Marks the tokens that were predicted with a block hidden. An eviction's own token still sees the block."""
        collator, width = self._rollouts.collator, replies.shape[1]
        spans = [hidden_spans(reply, 0, collator.delimiters, collator.eviction) for reply in replies.tolist()]
        firsts = replies.new_tensor([each[0].after + 2 if each else width for each in spans])
        return torch.arange(width, device=replies.device) >= firsts[:, None]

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

        scores = padded(logprobs)
        self._latest_logprobs = scores.detach()
        return scores, padded(entropies) if entropies else None, None
