"""Runs vLLM inside each trainer process, on TRL's integration."""

from __future__ import annotations

import os
import sysconfig
from collections.abc import Collection, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from unittest.mock import patch

import torch
from accelerate.utils import is_peft_model
from trl.generation.vllm_generation import VLLMGeneration, empty_cache
from trl.import_utils import is_vllm_available

from recapkit._errors import RecapkitError
from recapkit._train.checkpoints import save_finished_steps, score_on_all_processes
from recapkit._vllm import register
from recapkit.memento._model_info import cache_values_per_token

# More sequences than this gain little speed, and vLLM sets memory aside for each.
MAX_SEQUENCES = 256
# TRL's limit, which keeps the pass with which vLLM measures its memory small.
MAX_BATCHED_TOKENS = 4096
CPU_CACHE_BYTES = 2**31
CPU_PAGE_TOKENS = 128
FALLBACK = "To sample without vLLM, give --engine transformers."


@dataclass(frozen=True)
class Request:
    prompt: Mapping[str, Any]  # As `vllm.LLM.generate` takes it.
    # The tokens that the trainer will score the reply after. vLLM must arrive at the same.
    prompt_ids: list[int]
    seed: int
    max_tokens: int
    sampling: Mapping[str, Any] = field(default_factory=dict)  # More fields of `SamplingParams`.


@dataclass(frozen=True)
class Reply:
    ids: list[int]  # Ends with the stop token, unless the reply was cut off.
    logprobs: list[float]


class VllmSampler(VLLMGeneration):
    """TRL's class sends vLLM the weights, gathered and with adapters merged. It cannot set up a plugin or a number
    type, nor give a request its own seed or a video, so this one starts and calls vLLM itself.

    `plan` is the `SamplerPlan` of sampler.ts, and `engine` has more arguments for `vllm.LLM`.
    """

    def __init__(
        self, trainer: Any, plan: Mapping[str, Any], *, max_tokens: int, stops: Collection[int], **engine: Any
    ) -> None:
        self._trainer, self._stops, self._engine = trainer, sorted(stops), engine
        self._is_on_cpu = trainer.accelerator.device.type == "cpu"
        self._dtype = torch.bfloat16 if trainer.args.bf16 else torch.float32
        size = plan["tensor_parallel_size"]
        rollouts = trainer.args.generation_batch_size // trainer.accelerator.num_processes
        super().__init__(
            trainer.model,
            trainer.accelerator,
            trainer.processing_class,
            tensor_parallel_size=size,
            gpu_memory_utilization=plan["gpu_memory_utilization"],
            max_model_length=max_tokens,
            max_num_seqs=min(MAX_SEQUENCES, rollouts * size),
            enable_sleep_mode=not self._is_on_cpu,
            temperature=trainer.temperature,
        )

    def sample(self, requests: Sequence[Request]) -> list[Reply]:
        """Samples from the weights of the last `sync_weights`. Every process must pass equally many requests."""
        everyones = self._gather_in_group(requests)
        if self._llm_weights_sleeping:
            self.sync_weights()
        if self.enable_sleep_mode:
            empty_cache()
            self.llm.wake_up(tags=["kv_cache"])
        prompts, settings = [each.prompt for each in everyones], [self._sampling_params(each) for each in everyones]
        with torch.compiler.set_stance("force_eager") if self._is_on_cpu else nullcontext():
            outputs = self.llm.generate(prompts, settings, use_tqdm=False)
        self._sleep()
        first = self.accelerator.process_index % self.tensor_parallel_size * len(requests)
        return score_on_all_processes(
            lambda: [_reply(request, output) for request, output in zip(requests, outputs[first:])],
            lambda: save_finished_steps(self._trainer),
        )

    def _init_vllm(self) -> None:
        if self._dist.fsdp_version == 1 and is_peft_model(self.model):
            raise RecapkitError(f"vLLM cannot be given LoRA adapters under FSDP 1. Set fsdp_version to 2. {FALLBACK}")
        if self.tensor_parallel_size > 1:
            self.tp_group, _ = torch.distributed.new_subgroups(self.tensor_parallel_size)
        _prepare_environment()
        # The base's own files may differ from what is trained, so vLLM gets the trainer's config and tokenizer.
        folder = str(Path(self._trainer.args.output_dir, f"vllm-{self.accelerator.process_index}"))
        self.model.config.save_pretrained(folder)
        self.processing_class.save_pretrained(folder)
        empty_cache()
        from vllm import LLM

        register()
        try:
            with _plain_cpu_weights() if self._is_on_cpu else nullcontext():
                self.llm = LLM(folder, **{**self._engine_arguments(), **self._engine})
        except (RecapkitError, ValueError, RuntimeError, AssertionError) as error:
            raise RecapkitError(f"vLLM could not start: {error}\n{FALLBACK}") from error
        self._sleep()
        self.accelerator.wait_for_everyone()

    def _sleep(self) -> None:
        """Gives a GPU's memory back to the trainer. Level 2 discards the weights too."""
        self._llm_weights_sleeping = self.enable_sleep_mode
        if self._llm_weights_sleeping:
            self.llm.sleep(level=2)

    def _engine_arguments(self) -> dict[str, Any]:
        arguments = {
            # No weights are read from disk: each step sends them, and the first is no exception.
            "load_format": "dummy",
            "dtype": self._dtype,
            "generation_config": "vllm",
            "distributed_executor_backend": "external_launcher" if self.accelerator.num_processes > 1 else "uni",
            "tensor_parallel_size": self.tensor_parallel_size,
            "max_model_len": self.max_model_length,
            "max_num_seqs": self.max_num_seqs,
            "max_num_batched_tokens": min(MAX_BATCHED_TOKENS, self.max_num_seqs * self.max_model_length),
            "enable_sleep_mode": self.enable_sleep_mode,
            # The trainer's log-probabilities have the temperature applied. Without one, the raw ones cost less.
            "logprobs_mode": "raw_logprobs" if self.temperature == 1 else "processed_logprobs",
        }
        if self.gpu_memory_utilization is not None:
            arguments["gpu_memory_utilization"] = self.gpu_memory_utilization
        if self._is_on_cpu:
            # Compiling for a CPU needs a C++ compiler, and takes minutes.
            arguments["enforce_eager"] = True
            # vLLM 0.32 crashes on a CPU if it splits the prompt of a request that has a seed.
            tokens = max(arguments["max_num_batched_tokens"], self.max_model_length)
            arguments.update(enable_chunked_prefill=False, max_num_batched_tokens=tokens)
            if self.gpu_memory_utilization is None:
                arguments["kv_cache_memory_bytes"] = self._cpu_cache_bytes()
        elif is_vllm_available(min_version="0.34.0"):
            # An extensible cache caps PyTorch's allocator, also while vLLM sleeps.
            arguments["enable_extensible_kv_cache"] = False
        return arguments

    def _cpu_cache_bytes(self) -> int:
        """Room for every rollout at full length, within a limit. vLLM would take most of the machine's memory."""
        tokens = self.max_model_length + 2 * CPU_PAGE_TOKENS
        one_rollout = tokens * cache_values_per_token(self.model.config) * self._dtype.itemsize
        return int(max(one_rollout, min(CPU_CACHE_BYTES, self.max_num_seqs * one_rollout)))

    def _gather_in_group(self, requests: Sequence[Request]) -> list[Request]:
        """The processes that share a copy of the model must all run the same requests."""
        if self.tensor_parallel_size == 1:
            return list(requests)
        parts: list[Any] = [None] * self.tensor_parallel_size
        torch.distributed.all_gather_object(parts, requests, group=self.tp_group)
        return [request for part in parts for request in part]

    def _sampling_params(self, request: Request) -> Any:
        from vllm import SamplingParams

        return SamplingParams(
            temperature=self.temperature,
            seed=request.seed,
            max_tokens=request.max_tokens,
            # Only the trainer's stop tokens end a reply.
            ignore_eos=True,
            stop_token_ids=self._stops,
            detokenize=False,
            logprobs=0,
            flat_logprobs=True,
            **request.sampling,
        )


def _prepare_environment() -> None:
    # The engine must be in this process, to be handed its weights.
    os.environ["VLLM_ENABLE_V1_MULTIPROCESSING"] = "0"
    # This limit guards a server against its clients, and would refuse the longest clips.
    os.environ.setdefault("VLLM_MAX_MEDIA_PREPROCESSING_BYTES", "0")
    # FlashInfer runs `ninja`, which is installed beside Python.
    os.environ["PATH"] = os.pathsep.join(filter(None, [os.environ.get("PATH"), sysconfig.get_path("scripts")]))


def _plain_cpu_weights() -> Any:
    """On a CPU, vLLM would multiply by a repacked copy of each matrix, which a sync does not reach."""

    def keep_plain(layer: Any, remove_weight: bool) -> None:
        layer.cpu_linear = torch.nn.functional.linear

    return patch("vllm.model_executor.layers.utils.dispatch_cpu_unquantized_gemm", keep_plain)


def _reply(request: Request, output: Any) -> Reply:
    if list(output.prompt_token_ids) != request.prompt_ids:
        raise RecapkitError(
            f"vLLM read a prompt as other tokens than the trainer does ({len(output.prompt_token_ids):,} of them, "
            f"against {len(request.prompt_ids):,}), so its rollouts would be wrong. {FALLBACK}"
        )
    [completion] = output.outputs
    ids = list(completion.token_ids)
    # A reply that ended early would be scored as the model's own failure.
    if completion.finish_reason != "stop" and len(ids) < request.max_tokens:
        raise RecapkitError(
            f"vLLM ended a rollout after {len(ids):,} of {request.max_tokens:,} tokens "
            f"({completion.stop_reason or completion.finish_reason}). If its cache was full, "
            "raise --vllm-gpu-memory-utilization or --vllm-tensor-parallel-size."
        )
    return Reply(ids, [position[token].logprob for token, position in zip(ids, completion.logprobs)])
