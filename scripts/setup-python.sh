#!/usr/bin/env bash
# Makes .venv/, with the Python package and all that the Python tests, the training tests and the linters need.
set -euo pipefail
cd "$(dirname "$0")/.."

python3 -m venv .venv
.venv/bin/pip install --quiet --disable-pip-version-check "uv>=0.14,<0.15"
.venv/bin/uv pip install --quiet --system-certs --python .venv/bin/python \
  --editable "python[train]" --group python/pyproject.toml:dev openai yt-dlp "qwen-vl-utils[decord]"

# The first import compiles thousands of files. Tests that start side by side would each do that.
env -u PYTHONDONTWRITEBYTECODE .venv/bin/python -c "from trl import GRPOTrainer, SFTTrainer"
