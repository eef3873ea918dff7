"""For SAGA's fork of EasyR1: set `worker.reward.reward_function` to this file, and change nothing else.

The fork gives a reply's video caption its own advantage, so `overall` is only the outcome: accuracy mixed with format.
Scores are read from `filled`, in which the reward server imputes any that it could not compute.
"""

from __future__ import annotations

import json
import os
import re
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any
from urllib.request import ProxyHandler, build_opener

from recapkit._client import shared_client
from recapkit._errors import RecapkitError
from recapkit._scores import known_means, logged_parts
from recapkit._unscored import score_or_raise

__all__ = ["REWARD_NAME", "REWARD_TYPE", "compute_score", "main"]

REWARD_NAME = "drama"
REWARD_TYPE = "batch"

# The fork's name for each model server, with the names of our settings for its URL and its model.
_SERVERS = {
    "graph": ("base_url", "model"),
    "llm_judge": ("judge_url", "judge_model"),
    "embedding": ("embedder_url", "embedder"),
}


def compute_score(reward_inputs: Sequence[Mapping[str, Any]], **settings: Any) -> list[dict[str, float]]:
    """The fork passes no question or options, so they are looked up in the Parquet file or folder given as `rows`."""
    rows = settings.pop("rows", None)
    questions = _questions(str(rows)) if rows else {}
    rollouts = [
        {
            "response": item["response"],
            "ground_truth": item["ground_truth"],
            "task_type": item.get("task_type"),
            "graph": item.get("gt_graph"),
            **questions.get(item["ground_truth"], {}),
        }
        for item in reward_inputs
    ]
    scores = []
    results = score_or_raise(shared_client(_convert_settings(settings)), rollouts)
    means = known_means(results)
    for result in results:
        parts = logged_parts(result, means)
        scores.append(
            {
                "overall": float(result["filled"]["outcome"]),
                "global_caption_rewards": parts["caption"],
                f"accuracy_{result['task_type']}": parts["accuracy"],
                **parts,
            }
        )
    return scores


main = compute_score


@cache
def _questions(path: str) -> dict[str, dict[str, Any]]:
    """Maps a row's `answer`, a whole reply, to its question. Questions that share a reply are left out as ambiguous."""
    import pyarrow.parquet as pq

    found: dict[str, dict[str, Any]] = {}
    for row in pq.read_table(path, columns=["problem", "answer"]).to_pylist():
        question, _, options = row["problem"].removeprefix("<video>").strip().partition("\nOptions: [")
        entry = {"question": question, "options": re.split(r"; (?=[A-Z]\. )", options[:-1]) if options else None}
        found[row["answer"]] = entry if found.get(row["answer"], entry) == entry else {}
    return found


def _convert_settings(given: Mapping[str, Any]) -> dict[str, Any]:
    """Converts the fork's settings to ours. Its model servers are used unless the user has named others."""
    settings = dict(given)
    addresses = {name: _urls(settings.pop(f"{name}_ip", None), settings.pop(f"{name}_port", None)) for name in _SERVERS}
    per_server = int(settings.pop("max_num_seqs", 16))
    if settings.get("url") or os.environ.get("RECAPKIT_URL"):
        settings.pop("format_weight", None)
        return settings
    # Only the `saga` profile extracts graphs. Otherwise the graph server need not run, unless it is also the judge.
    if settings.get("profile") != "saga" and (addresses["llm_judge"] or "judge_model" in settings):
        addresses["graph"] = []
    for name, (url, model) in _SERVERS.items():
        urls = addresses[name][:1] if name == "embedding" else addresses[name]
        if urls and url not in settings and model not in settings:
            settings.update({url: ",".join(urls), model: _first_model(tuple(urls))})
    if addresses["graph"] or addresses["llm_judge"]:
        # The fork runs both with reasoning off.
        settings.setdefault("extra_body", {"chat_template_kwargs": {"enable_thinking": False}})
    settings.setdefault("workers", per_server * max(1, len(addresses["graph"] or addresses["llm_judge"])))
    return settings


def _urls(hosts: Any, ports: Any) -> list[str]:
    """Hosts are separated by commas. Each host's ports are too, with a semicolon between hosts: "80,81;90"."""
    if not hosts or not ports:
        return []
    groups = str(ports).split(";")
    return [
        f"http://{host.strip()}:{port.strip()}/v1"
        for index, host in enumerate(str(hosts).split(","))
        for port in groups[min(index, len(groups) - 1)].split(",")
        if host.strip() and port.strip()
    ]


@cache
def _first_model(urls: tuple[str, ...]) -> str:
    for url in urls:
        try:
            with build_opener(ProxyHandler({})).open(f"{url}/models", timeout=30) as reply:
                return str(json.load(reply)["data"][0]["id"])
        except (OSError, ValueError, LookupError) as error:
            fault = error
    raise RecapkitError(f"{urls[-1]}/models gave no model's name ({fault}). Start that server, or set RECAPKIT_URL.")
