"""For ms-swift: give this file to `--external_plugins`, and add `--reward_funcs drama`.

ms-swift passes a reward no settings. To choose models, run `recapkit drama serve` and set `RECAPKIT_URL`.
"""

from __future__ import annotations

import importlib
import importlib.util
import inspect
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from recapkit._client import RewardClient
from recapkit._errors import RecapkitError
from recapkit._rows import FIELDS, merged_reference
from recapkit._sample import SAMPLE_FILE, RolloutSample
from recapkit._step import score_step

__all__ = ["DramaReward"]


class DramaReward:
    """Rewards a reply's answer, format and video caption. `solution` holds the answer, or a `recapkit.pack`ed row."""

    def __init__(self, args: Any = None, **settings: Any) -> None:
        self._client = RewardClient(**settings)
        folder = getattr(args, "output_dir", None)
        self._sample = RolloutSample(Path(folder, SAMPLE_FILE)) if folder else None

    def __call__(self, completions: Sequence[str], **columns: Any) -> list[float]:
        if "solution" not in columns:
            raise RecapkitError("The dataset needs a `solution` column. To write one: recapkit drama export")
        rollouts = []
        for index, completion in enumerate(completions):
            row = {name: columns[name][index] for name in FIELDS if name in columns}
            rollouts.append({"response": completion, "ground_truth": merged_reference(row.pop("solution"), row)})
        state = columns.get("trainer_state")
        trainer = _calling_trainer(state)
        is_training = trainer is not None and trainer.model.training
        results, metrics = score_step(self._client, rollouts, state, self._sample if is_training else None)
        if trainer is not None:
            for name, value in metrics.items():
                trainer._metrics["train" if is_training else "eval"][name].append(value)
        # In `filled`, the server has imputed any score that it could not compute. ms-swift would count a None as 0.
        return [float(result["filled"]["reward"]) for result in results]


def _calling_trainer(state: Any) -> Any:
    """ms-swift gives a reward function no way to log a metric, so its Transformers trainer is found on the stack."""
    frame = inspect.currentframe() if type(state).__module__.startswith("transformers.") else None
    while frame := frame and frame.f_back:
        caller = frame.f_locals.get("self")
        if getattr(caller, "state", None) is state and hasattr(caller, "_metrics"):
            return caller
    return None


def _register() -> None:
    # ms-swift puts a plugin's folder first on the path, where our trl.py and swift.py would hide the real packages.
    here = Path(__file__).resolve().parent
    sys.path[:] = [entry for entry in sys.path if Path(entry).resolve() != here]
    if "swift" in sys.modules or importlib.util.find_spec("swift"):
        importlib.import_module("swift.rewards").orms["drama"] = DramaReward


_register()
