"""For ms-swift: give this file to `--external_plugins`, and add `--reward_funcs drama`.

ms-swift passes a reward no settings. To choose models, run `recapkit drama serve` and set `RECAPKIT_URL`.
"""

from __future__ import annotations

import importlib
import importlib.util
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from recapkit._client import RewardClient
from recapkit._errors import RecapkitError
from recapkit._rows import FIELDS, merged_reference
from recapkit._unscored import impute_group_means, is_distributed, score_or_raise

__all__ = ["DramaReward"]


class DramaReward:
    """Rewards a reply's answer, format and video caption. `solution` holds the answer, or a `recapkit.pack`ed row."""

    def __init__(self, args: Any = None, **settings: Any) -> None:
        self._client = RewardClient(**settings)

    def __call__(self, completions: Sequence[str], **columns: Any) -> list[float]:
        if "solution" not in columns:
            raise RecapkitError("The dataset needs a `solution` column. To write one: recapkit drama export")
        rollouts = []
        for index, completion in enumerate(completions):
            row = {name: columns[name][index] for name in FIELDS if name in columns}
            rollouts.append({"response": completion, "ground_truth": merged_reference(row.pop("solution"), row)})
        # `fill` imputes any score that could not be computed, into `filled`, because ms-swift would count a None as 0.
        results = score_or_raise(self._client, rollouts, fill=True)
        if is_distributed(columns.get("trainer_state")):
            return impute_group_means(rollouts, results, columns["trainer_state"])
        return [float(result["filled"]["reward"]) for result in results]


def _register() -> None:
    # ms-swift puts a plugin's folder first on the path, where our trl.py and swift.py would hide the real packages.
    here = Path(__file__).resolve().parent
    sys.path[:] = [entry for entry in sys.path if Path(entry).resolve() != here]
    if "swift" in sys.modules or importlib.util.find_spec("swift"):
        importlib.import_module("swift.rewards").orms["drama"] = DramaReward


_register()
