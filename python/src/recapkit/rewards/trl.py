"""For TRL's `GRPOTrainer` and `RLOOTrainer`."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Mapping, Sequence
from statistics import fmean
from typing import Any

from recapkit._client import RewardClient
from recapkit._errors import RecapkitError
from recapkit._rows import FIELDS, reference_of

__all__ = ["DramaReward"]


class DramaReward:
    """The combined reward: `GRPOTrainer(reward_funcs=DramaReward(graphs="gt_graphs.json"), ...)`.

    It reads the dataset's `answer`, and `video_id`, `graph` or `caption`. A rollout that cannot be scored gets None,
    which TRL leaves out of its group if this is the only reward function. Beside others, TRL would add it as 0, so
    pass `fill=True` to give a failed part its group's mean. If the tags are special tokens, which TRL removes,
    pass the `tokenizer` too. Other arguments go to `RewardClient`.
    """

    def __init__(self, url: str | None = None, *, fill: bool = False, tokenizer: Any = None, **settings: Any) -> None:
        self.__name__ = "drama"
        self._fill = fill
        self._tokenizer = tokenizer
        self._client = RewardClient(url, **settings)

    def __call__(self, prompts: Sequence[Any], completions: Sequence[Any], **columns: Any) -> list[float | None]:
        _check_columns(columns)
        rollouts = []
        for index, (prompt, completion) in enumerate(zip(prompts, completions)):
            reference = reference_of({name: columns[name][index] for name in FIELDS if name in columns})
            reference.setdefault("question", _question(prompt))
            response = (
                self._tokenizer.decode(columns["completion_ids"][index], skip_special_tokens=False)
                if self._tokenizer
                else _text(completion)
            )
            rollouts.append({"response": response, "ground_truth": reference, "prompt": _ending(prompt)})
        results = self._client.score(rollouts, fill=self._fill)

        if "log_metric" in columns:
            _log_parts(results, columns["log_metric"])
        return [(result["filled"] if self._fill else result)["reward"] for result in results]


def _check_columns(columns: Mapping[str, Any]) -> None:
    has_answer = any(name in columns for name in ("answer", "solution", "ground_truth"))
    has_reference = any(name in columns for name in ("video_id", "graph", "gt_graph", "caption", "reference_caption"))
    if not has_answer and not has_reference:
        raise RecapkitError("The dataset needs an `answer` column, and `video_id`, `graph` or `caption`.")
    if not has_answer:
        warnings.warn("The dataset has no `answer`, so rewards are None unless caption_weight is 1.", stacklevel=3)
    if not has_reference:
        warnings.warn(
            "The dataset has no `video_id`, `graph` or `caption`, so captions are not rewarded.", stacklevel=3
        )


def _log_parts(results: Sequence[Mapping[str, Any]], log_metric: Callable[[str, float], None]) -> None:
    # TRL gathers each name over all processes, so every call logs the same ones.
    for part in ("format", "accuracy", "caption"):
        known = [result[part] for result in results if result[part] is not None]
        log_metric(f"drama/{part}", fmean(known) if known else float("nan"))
        if part != "format":
            log_metric(f"drama/{part}_failed", 1 - len(known) / len(results))


def _content(message: Mapping[str, Any]) -> str:
    content = message.get("content") or ""
    return content if isinstance(content, str) else "".join(part.get("text") or "" for part in content)


def _question(prompt: Any) -> str:
    return (
        prompt
        if isinstance(prompt, str)
        else next((_content(turn) for turn in reversed(prompt) if turn.get("role") == "user"), "")
    )


def _ending(prompt: Any) -> str | None:
    """The text that the completion continues, where it is known. A chat template may add to any other prompt."""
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
    # A response schema has taken the thinking out. It may have taken all that came before it too.
    if "<think>" in thinking:
        return f"{thinking}</think>{content}"
    caption, end, rest = content.rpartition("</caption>")
    return f"{caption}{end}<think>{thinking}</think>{rest}"
