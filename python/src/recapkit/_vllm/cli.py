"""The `vllm` command with the plugin loaded, for a Python in which recapkit is on the path but not installed."""

import sys
from importlib import metadata
from unittest.mock import patch

from recapkit._errors import RecapkitError
from recapkit._vllm import register

# vLLM's child processes import this module too, and need the plugin.
register()


def main() -> None:
    import vllm
    from vllm.entrypoints.cli.main import main as vllm_main

    stock = metadata.version

    def version(distribution_name: str) -> str:
        """The command asks for its own version, and fails on a build that is installed under another name."""
        return str(vllm.__version__) if distribution_name == "vllm" else stock(distribution_name)

    try:
        with patch.object(metadata, "version", version):
            vllm_main()
    except RecapkitError as error:
        sys.exit(f"recapkit: {error}")


if __name__ == "__main__":
    main()
