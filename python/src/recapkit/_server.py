from __future__ import annotations

import json
import os
import secrets
import shutil
import subprocess
import weakref
from collections.abc import Mapping
from typing import Any

from recapkit._errors import RecapkitError

# API keys are passed in the environment, because other users of the machine can read a command line.
KEY_VARIABLES = {
    "api_key": "RECAPKIT_MODEL_KEY",
    "judge_key": "RECAPKIT_JUDGE_KEY",
    "embedder_key": "RECAPKIT_EMBEDDER_KEY",
    "classifier_key": "RECAPKIT_CLASSIFIER_KEY",
}


class Server:
    """A `recapkit drama serve` subprocess on a free loopback port. It exits with this process, even after a kill."""

    def __init__(self, settings: Mapping[str, Any]) -> None:
        self.token = secrets.token_urlsafe()
        command = [*_program(), "drama", "serve", "--port=0", "--json", "--until-stdin-closes", *_flags(settings)]
        self.process = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**os.environ, **_key_environment(settings), "RECAPKIT_TOKEN": self.token},
            encoding="utf-8",
        )
        self.close = weakref.finalize(self, _stop, self.process, os.getpid())
        self.url = self._wait_for_url()

    def _wait_for_url(self) -> str:
        """Has no time limit, since a first start downloads the classifier. The server reports that on stderr."""
        text = ""
        for line in self.process.stdout or ():
            text += line
            if line.rstrip() == "}":
                document = json.loads(text[text.index("{") :])
                if "url" in document:
                    return str(document["url"])
                raise RecapkitError(f"The reward server did not start: {document['error']['message']}")
        raise RecapkitError(f"The reward server ended with status {self.process.wait()} before it was ready.")


def _stop(process: subprocess.Popen[str], owner: int) -> None:
    # A forked data loader inherits this finalizer, but must not stop its parent's server.
    if os.getpid() != owner:
        return
    for pipe in (process.stdin, process.stdout):
        if pipe:
            pipe.close()
    try:
        process.wait(timeout=2)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()


def _key_environment(settings: Mapping[str, Any]) -> dict[str, str]:
    return {variable: str(settings[name]) for name, variable in KEY_VARIABLES.items() if settings.get(name)}


def _program() -> list[str]:
    path = os.environ.get("RECAPKIT_BIN") or shutil.which("recapkit")
    if not path or not (os.path.exists(path) or shutil.which(path)):
        raise RecapkitError(
            "The recapkit command was not found. Run `npm ci && npm link` in a clone, set RECAPKIT_BIN to its path, "
            "or set RECAPKIT_URL to a running `recapkit drama serve`."
        )
    return [path]


def _flags(settings: Mapping[str, Any]) -> list[str]:
    flags = []
    for name, value in settings.items():
        if value is None or name in KEY_VARIABLES:
            continue
        for item in value if isinstance(value, (list, tuple)) else [value]:
            flags.append(f"--{name.replace('_', '-')}={json.dumps(dict(item)) if isinstance(item, Mapping) else item}")
    return flags
