"""The `vllm` command with the plugin loaded, for a Python in which recapkit is on the path but not installed."""

import sys

from recapkit._errors import RecapkitError
from recapkit._vllm import register

# vLLM's child processes import this module too, and need the plugin.
register()


def main() -> None:
    from vllm.entrypoints.cli.main import main as vllm_main

    try:
        vllm_main()
    except RecapkitError as error:
        sys.exit(f"recapkit: {error}")


if __name__ == "__main__":
    main()
