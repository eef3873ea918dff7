"""Keeps eviction to the versions of vLLM on which it was compared with a masked pass.

A trainer may have any vLLM and Python beside the reward adapters, so this imports nothing else of the plugin.
"""

from typing import Any

from recapkit._errors import RecapkitError

TESTED = ("0.32", "0.35", "0.36")
TURN_OFF = """To run it with nothing evicted, add --additional-config '{"memento": false}'."""


def is_tested(version: str) -> bool:
    return ".".join(version.split(".")[:2]) in TESTED


def refuse_eviction(engine_args: Any, version: str) -> None:
    stock = engine_args.create_engine_config

    def create_engine_config(self: Any, *args: Any, **kwargs: Any) -> Any:
        config = stock(self, *args, **kwargs)
        entry = (getattr(self, "additional_config", None) or {}).get("memento")
        saved = getattr(config.model_config.hf_config, "memento", None) or {"keep_last_n_blocks": -1}
        if entry is not False and (entry is not None or saved.get("keep_last_n_blocks") != -1):
            raise RecapkitError(
                f"Eviction was never tested on vLLM {version}. Install one of {', '.join(TESTED)}. {TURN_OFF}"
            )
        return config

    engine_args.create_engine_config = create_engine_config
