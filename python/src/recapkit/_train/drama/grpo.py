"""TRL's GRPO trainer, extended with video input and a separate advantage for the caption's tokens."""

from __future__ import annotations

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import torch
from accelerate.utils import gather_object
from trl import GRPOTrainer
from trl.models import unwrap_model_for_generation

from recapkit._sample import RolloutSample
from recapkit._train.checkpoints import save_finished_steps, score_on_all_processes
from recapkit._train.drama.batch import reply_log_probs
from recapkit._train.drama.caption_tokens import caption_tokens
from recapkit._train.drama.objective import advantages, token_losses
from recapkit._train.drama.prompts import Prompt, PromptEncoder
from recapkit._train.drama.reward_log import RewardLog
from recapkit._train.drama.sampling import sample_replies
from recapkit._train.rollouts.gap import GapCheck
from recapkit._train.rollouts.seeds import rollout_seed
from recapkit._train.rollouts.vllm_sampler import Request, VllmSampler
from recapkit._train.sharding import gathered

# From SAGA, the paper that this implements. The probability ratio is clipped to [1 - epsilon, 1 + epsilon_high].
SETTINGS = {"epsilon": 0.2, "epsilon_high": 0.28, "temperature": 1.0, "beta": 0.0, "disable_dropout": True}
# The only GRPO-specific fields of GRPOConfig that this trainer honours.
SUPPORTED_ARGS = ("epsilon", "epsilon_high", "temperature", "num_iterations")


@dataclass
class Rollout:
    prompt: Prompt
    ids: list[int]
    caption: range  # The indexes into `ids` of the reply's video caption.
    outcome_advantage: float = 0  # The outcome reward is the answer's accuracy, mixed with the reply's format.
    caption_advantage: float = 0
    # One token's weight in each loss term: the term's weight, divided by its token count in the step.
    outcome_share: float = 0
    caption_share: float = 0
    # The sampling policy's log-probabilities. They are kept only if `num_iterations` is above 1.
    old_log_probs: torch.Tensor | None = None
    vllm_log_probs: torch.Tensor | None = None


class CaptionGrpoTrainer(GRPOTrainer):
    """The loss is (1 - w) times the mean over a step's reply tokens, plus w times the mean over its caption tokens.

    w is `caption_weight`, and `score` is `RewardClient.score`. `vllm` is the stage's sampler plan if vLLM samples,
    and `max_tokens` its limit on a prompt and reply. Transformers samples at most `rollout_batch` replies at once.
    """

    def __init__(
        self,
        encoder: PromptEncoder,
        score: Any,
        sample: RolloutSample,
        *,
        caption_weight: float,
        rollout_batch: int,
        vllm: Mapping[str, Any] | None,
        max_tokens: int,
        **settings: Any,
    ):
        super().__init__(reward_funcs=score, processing_class=encoder.processor, **settings)
        self._encoder, self._score, self._caption_weight = encoder, score, caption_weight
        self._sample = sample
        self._reward_log = RewardLog(caption_weight, math.ceil(self.args.max_steps / self.num_iterations))
        self.add_callback(self._reward_log)
        # Each `generate` call has one prompt, and all processes make equally many calls, as a sharded model requires.
        same_prompt = math.gcd(self.args.generation_batch_size // self.accelerator.num_processes, self.num_generations)
        self._generate_batch = max(size for size in range(1, rollout_batch + 1) if same_prompt % size == 0)
        # An image or video placeholder token in a reply would have no pixels behind it.
        placeholders = [self.model.config.image_token_id, self.model.config.video_token_id]
        self.generation_config.update(suppress_tokens=placeholders, num_return_sequences=self._generate_batch)
        self._sampler = self._gap_check = None
        if vllm:
            self._sampler = VllmSampler(
                self,
                vllm,
                max_tokens=max_tokens,
                stops=self.eos_token_ids,
                limit_mm_per_prompt={"image": 0, "video": 1},
                # This is also the least room for video tokens. vLLM refuses a clip that has more than it guessed.
                max_num_batched_tokens=max_tokens,
                # The processor then gives vLLM the very pixel values that it gives the trainer.
                mm_device_do_normalize=False,
            )
            self._gap_check = GapCheck(self)

    def _generate_and_score_completions(self, inputs: list[dict[str, Any]]) -> dict[str, Any]:
        # Frees the previous step's pixels before this step's are loaded.
        self._buffered_inputs = None
        first = self.accelerator.process_index * len(inputs)
        rows = [json.loads(each["row"]) for each in inputs]
        rollouts = self._sample_rollouts(rows, first)
        step, steps = self.state.global_step + 1, self.state.max_steps
        # How many of the step's first rollouts, all of one prompt, are saved with their alignments.
        kept = min(self.num_generations, self._sample.MAX_ROLLOUTS) if self._sample.start_step(step, steps) else 0
        requests = [
            {"response": self._decode(each.ids), "ground_truth": row["reference"], "explain": index < kept}
            for index, (row, each) in enumerate(zip(rows, rollouts), first)
        ]
        results = score_on_all_processes(lambda: self._score(requests), self._save_unless_outage)
        for result, rollout in zip(results, rollouts):
            is_cut_off = rollout.ids[-1] not in self.eos_token_ids
            result.update(reply_tokens=len(rollout.ids), caption_tokens=len(rollout.caption), cut_off=is_cut_off)
        # Gathered because a group may span processes, and both loss terms average over the whole step.
        step_results = gather_object(results)
        if kept:
            self._save_sample(step, steps, gather_object([each for each in requests if each["explain"]]), step_results)
        if self._reward_log.missing_rewards(step_results):
            self._save_unless_outage()
        for name, value in self._reward_log.add(step_results).items():
            self._metrics["train"][name].append(value)
        outcome = advantages([result["outcome"] for result in step_results], self.num_generations)
        caption = advantages([result["caption"] for result in step_results], self.num_generations)
        weight = self._caption_weight
        outcome_share = (1 - weight) / sum(result["reply_tokens"] for result in step_results)
        caption_share = weight / max(1, sum(result["caption_tokens"] for result in step_results))
        for index, rollout in enumerate(rollouts, first):
            rollout.outcome_advantage, rollout.caption_advantage = outcome[index], caption[index]
            rollout.outcome_share, rollout.caption_share = outcome_share, caption_share
            if self.num_iterations > 1:
                with torch.no_grad():
                    [rollout.old_log_probs] = self._log_probs(self.model_wrapped, [rollout])

        # TRL splits this into micro-batches, sorted by the mask so that each has replies of similar length.
        lengths = torch.tensor([len(rollout.ids) for rollout in rollouts])
        mask = torch.arange(int(lengths.max())) < lengths[:, None]
        return {"completion_ids": mask, "completion_mask": mask, "rollouts": rollouts}

    def _save_sample(self, step: int, steps: int, requests: list[Any], results: list[Any]) -> None:
        if self.accelerator.is_main_process:
            trained_on = ({**result, "reward": self._reward_log.combined(result)} for result in results)
            self._sample.save(step, steps, list(zip(requests, trained_on)))

    def _save_unless_outage(self) -> None:
        """Saves a checkpoint, unless the last step was already trained with most of its rewards missing."""
        if not self._reward_log.is_outage:
            save_finished_steps(self)

    def _sample_rollouts(self, rows: list[dict[str, Any]], first: int) -> list[Rollout]:
        if not self._sampler:
            return self._generate_rollouts(rows, first)
        # -100 is the lowest bias that vLLM takes.
        sampling = {"logit_bias": dict.fromkeys(self.generation_config.suppress_tokens, -100)}
        prompts, requests = [], []
        for index, row in enumerate(rows, first):
            if index == first or index % self.num_generations == 0:
                prompt, for_vllm = self._encoder.prompt(row), self._encoder.vllm_prompt(row)
                ids = prompt.tokens["input_ids"].tolist()
            seed = rollout_seed(self.args.seed, self.state.global_step, index)
            prompts.append(prompt)
            requests.append(Request(for_vllm, ids, seed, self.max_completion_length, sampling))
        self._sampler.sync_weights()
        rollouts = []
        for prompt, reply in zip(prompts, self._sampler.sample(requests)):
            log_probs = torch.tensor(reply.logprobs, device=self.accelerator.device)
            caption = caption_tokens(reply.ids, self._decode)
            rollouts.append(Rollout(prompt, reply.ids, caption, vllm_log_probs=log_probs))
        return rollouts

    def _generate_rollouts(self, rows: list[dict[str, Any]], first: int) -> list[Rollout]:
        rollouts = []
        checkpointing = self.args.activation_checkpointing_kwargs
        with (
            unwrap_model_for_generation(
                self.model_wrapped,
                self.accelerator,
                generation_kwargs=self.generation_kwargs,
                gradient_checkpointing_kwargs=checkpointing,
            ) as model,
            torch.no_grad(),
            self._dist.summon_full_params(self.model_wrapped, recurse=False),
            gathered(self.model),
        ):
            for index in range(first, first + len(rows), self._generate_batch):
                if index == first or index % self.num_generations == 0:
                    prompt = self._encoder.prompt(rows[index - first])
                seeds = [
                    rollout_seed(self.args.seed, self.state.global_step, index + n) for n in range(self._generate_batch)
                ]
                replies = sample_replies(model, prompt, seeds, self.generation_config, self.accelerator.device)
                rollouts += [Rollout(prompt, ids, caption_tokens(ids, self._decode)) for ids in replies]
        return rollouts

    def _compute_loss(self, model: Any, inputs: dict[str, Any]) -> torch.Tensor:
        clip = (1 - self.epsilon_low, 1 + self.epsilon_high)
        terms = []
        for rollout, log_probs in zip(inputs["rollouts"], self._log_probs(model, inputs["rollouts"])):
            old = log_probs.detach() if rollout.old_log_probs is None else rollout.old_log_probs
            log_ratios, weights = log_probs - old, self._importance_weights(rollout, old)
            outcome = weights * token_losses(log_ratios, rollout.outcome_advantage, clip)
            caption = weights * token_losses(log_ratios, rollout.caption_advantage, clip)
            terms.append(rollout.outcome_share * outcome.sum())
            terms.append(rollout.caption_share * caption[rollout.caption.start : rollout.caption.stop].sum())
        # Gradients are averaged over processes, so this scales the loss to give their sum.
        return torch.stack(terms).sum() * int(self.accelerator.num_processes)

    def _importance_weights(self, rollout: Rollout, old_log_probs: torch.Tensor) -> torch.Tensor | float:
        """How much likelier the trainer finds each token than vLLM did, truncated as in TRL. It also notes the gap."""
        if not self._gap_check or rollout.vllm_log_probs is None:
            return 1
        self._gap_check.add(old_log_probs, rollout.vllm_log_probs)
        return (old_log_probs - rollout.vllm_log_probs).exp().clamp(max=self.vllm_importance_sampling_clip_max)

    def _log_probs(self, model: Any, rollouts: list[Rollout]) -> list[torch.Tensor]:
        prompts, replies = [rollout.prompt for rollout in rollouts], [rollout.ids for rollout in rollouts]
        pad_id, device = self._encoder.pad_id, self.accelerator.device
        return reply_log_probs(model, prompts, replies, pad_id=pad_id, device=device)

    def _decode(self, ids: Any) -> str:
        """Decodes a reply. Special tokens are kept, since the tags may be special tokens."""
        kept = [token for token in ids if token not in self.eos_token_ids]
        return str(self._tokenizer.decode(kept, skip_special_tokens=False, clean_up_tokenization_spaces=False))
