"""For TRL's `GRPOTrainer` and `RLOOTrainer`."""

from __future__ import annotations

import os
import re
import sys
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

from recapkit._client import RewardClient
from recapkit._errors import RecapkitError
from recapkit._rows import FIELDS, reference_columns
from recapkit._sample import RolloutSample
from recapkit._step import score_step

__all__ = ["DramaReward"]

_TAG = re.compile(r"</?(?:caption|think|answer)>")


class DramaReward:
    """Rewards a reply's answer, format and video caption: `GRPOTrainer(reward_funcs=DramaReward(...), ...)`.

    It reads the dataset's `answer`, and `video_id`, `graph` or `caption`. A score that fails is imputed from the
    rollout's group. With `fill=False` the reward is None instead, wherever TRL leaves a None out of the group.
    `sample` names a file in which to keep some rollouts with their alignments, for `recapkit view`.

    TRL strips tags such as `<think>` if they are special tokens, so the reply is then decoded again, with `tokenizer`
    or the trainer's own. Other arguments, such as `graphs`, go to `RewardClient`.
    """

    def __init__(
        self,
        url: str | None = None,
        *,
        fill: bool = True,
        sample: str | os.PathLike[str] | None = None,
        tokenizer: Any = None,
        **settings: Any,
    ) -> None:
        self.__name__ = "drama"
        self._fill = fill
        self._sample = RolloutSample(sample) if sample else None
        self._tokenizer = tokenizer
        self._client = RewardClient(url, **settings)

    def __call__(self, prompts: Sequence[Any], completions: Sequence[Any], **columns: Any) -> list[float | None]:
        _check_columns(columns)
        # TRL does not pass the trainer, but `log_metric` is one of its bound methods.
        trainer = getattr(columns.get("log_metric"), "__self__", None)
        tokenizer = self._tokenizer or _tokenizer_with_special_tags(trainer)
        rollouts = []
        for index, (prompt, completion) in enumerate(zip(prompts, completions)):
            reference = reference_columns({name: columns[name][index] for name in FIELDS if name in columns})
            reference.setdefault("question", _question(prompt))
            response = (
                tokenizer.decode(columns["completion_ids"][index], skip_special_tokens=False)
                if tokenizer
                else _text(completion)
            )
            rollouts.append({"response": response, "ground_truth": reference, "prompt": _prefill(prompt)})
        is_training = getattr(getattr(trainer, "model", None), "training", True)
        sample = self._sample if is_training else None
        results, metrics = score_step(self._client, rollouts, columns.get("trainer_state"), sample)
        if "log_metric" in columns:
            for name, value in metrics.items():
                columns["log_metric"](name, value)
        fill = self._fill or _trl_counts_none_as_zero(trainer)
        return [(result["filled"] if fill else result)["reward"] for result in results]


def _trl_counts_none_as_zero(trainer: Any) -> bool:
    version = re.findall(r"\d+", getattr(sys.modules.get("trl"), "__version__", "1.10"))
    return tuple(map(int, version[:2])) < (1, 10) or len(getattr(trainer, "reward_funcs", ())) > 1


def _tokenizer_with_special_tags(trainer: Any) -> Any:
    processor = getattr(trainer, "processing_class", None)
    tokenizer = getattr(processor, "tokenizer", processor)
    added = getattr(tokenizer, "added_tokens_decoder", {}).values()
    return tokenizer if any(token.special and _TAG.fullmatch(token.content) for token in added) else None


def _check_columns(columns: Mapping[str, Any]) -> None:
    has_answer = any(name in columns for name in ("answer", "solution", "ground_truth"))
    has_reference = any(name in columns for name in ("video_id", "graph", "gt_graph", "caption", "reference_caption"))
    if not has_answer and not has_reference:
        raise RecapkitError("The dataset needs an `answer` column, and `video_id`, `graph` or `caption`.")
    if not has_answer:
        warnings.warn("The dataset has no `answer`, so rewards fail unless caption_weight is 1.", stacklevel=3)
    if not has_reference:
        warnings.warn(
            "The dataset has no `video_id`, `graph` or `caption`, so captions are not rewarded.", stacklevel=3
        )


def _content(message: Mapping[str, Any]) -> str:
    content = message.get("content") or ""
    return content if isinstance(content, str) else "".join(part.get("text") or "" for part in content)


def _question(prompt: Any) -> str:
    return (
        prompt
        if isinstance(prompt, str)
        else next((_content(turn) for turn in reversed(prompt) if turn.get("role") == "user"), "")
    )


def _prefill(prompt: Any) -> str | None:
    """The text that the completion continues, or None if a chat template may have added to the prompt."""
    if isinstance(prompt, str):
        return prompt
    return _content(prompt[-1]) if prompt and prompt[-1].get("role") == "assistant" else None


def _text(completion: Any) -> str:
    if isinstance(completion, str):
        return completion
    message = completion[-1]
    content, thinking = _content(message), message.get("reasoning_content")
    if not thinking:
        return content
    # A response schema has moved the thinking into its own field, perhaps with the caption before it. Reassemble it.
    if "<think>" in thinking:
        return f"{thinking}</think>{content}"
    caption, end, rest = content.rpartition("</caption>")
    return f"{caption}{end}<think>{thinking}</think>{rest}"
