import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
EMBEDDER = "paraphrase-multilingual-MiniLM-L12-v2"


@pytest.fixture(scope="session", autouse=True)
def command():
    os.environ["RECAPKIT_BIN"] = str(ROOT / "dist/cli/main.js")
    for name in ("RECAPKIT_URL", "RECAPKIT_TOKEN", "OPENAI_API_KEY", "OPENAI_BASE_URL"):
        os.environ.pop(name, None)


@pytest.fixture(scope="session")
def models_port():
    script = ROOT / "test/support/serve-models.js"
    with subprocess.Popen(["node", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        yield int(process.stdout.readline())


@pytest.fixture(scope="session")
def settings(models_port):
    url = f"http://127.0.0.1:{models_port}/v1"
    return {"model": "scripted", "base_url": url, "embedder": EMBEDDER, "embedder_url": url, "classifier_url": url}


@pytest.fixture(scope="session")
def failing_settings(settings):
    """A classifier fails for a whole batch. To fail one rollout, this uses the extractor, which fails on Zed."""
    return {**settings, "profile": "saga", "retries": 0}
