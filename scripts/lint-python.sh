#!/usr/bin/env bash
# Lints and type-checks the Python code, with the tools that scripts/setup-python.sh installs.
set -euo pipefail
cd "$(dirname "$0")/../python"

../.venv/bin/ruff check --config pyproject.toml . ../test ../bench
../.venv/bin/ruff format --config pyproject.toml --check . ../test ../bench
../.venv/bin/mypy
