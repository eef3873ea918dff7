from __future__ import annotations

import http.client
import json
import os
import random
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from typing import Any
from urllib.parse import unquote, urlsplit

from recapkit._errors import RecapkitError
from recapkit._rows import to_jsonable
from recapkit._server import Server

RETRYABLE_STATUSES = (429, 502, 503, 504)
BATCH_ROLLOUTS = 2048
BATCH_BYTES = 2**25
# A large training step can take this long with a slow graph extractor.
TIMEOUT_SECONDS = 3600


class RewardClient:
    """Scores rollouts on the server at `url` or `RECAPKIT_URL`. With neither, it starts one when first called.

    `settings` are the flags of `recapkit drama serve` in snake case, such as `graphs` and `base_url`.
    `patience` is how many seconds to keep trying a server that is down, before raising `RecapkitError`.

    >>> RewardClient().score([{"response": "...", "ground_truth": "B"}])  # doctest: +SKIP
    """

    def __init__(
        self, url: str | None = None, *, token: str | None = None, patience: float = 300, **settings: Any
    ) -> None:
        self._url = url or os.environ.get("RECAPKIT_URL")
        self._token = token or unquote(urlsplit(self._url or "").password or "") or os.environ.get("RECAPKIT_TOKEN")
        self._patience = patience
        self._settings = to_jsonable({name: value for name, value in settings.items() if value is not None})
        self._server: Server | None = None
        self._lock = threading.Lock()
        if self._url and urlsplit(self._url).scheme not in ("http", "https"):
            raise RecapkitError("The reward server's URL must look like http://127.0.0.1:8750.")
        if self._url and self._settings:
            raise RecapkitError(
                f"{', '.join(self._settings)}: a running server keeps its own settings. "
                "Give them to `recapkit drama serve`, or leave out url and RECAPKIT_URL."
            )

    def score(
        self, rollouts: Sequence[Mapping[str, Any]], *, fill: bool = False, explain: bool = False
    ) -> list[dict[str, Any]]:
        """Returns one result per rollout, in order, as `POST /v1/rewards` does. A score that failed is None.

        `fill` adds `filled`, in which failed scores are imputed. `explain` adds the caption's graph and its alignment.
        """
        flags = json.dumps({"fill": fill, "explain": explain})[1:]
        bodies = (f'{{"rollouts": [{",".join(batch)}], {flags}'.encode() for batch in _batches(to_jsonable(rollouts)))
        return [result for body in bodies for result in self._send(body)]

    def _send(self, body: bytes) -> list[dict[str, Any]]:
        failing_since = None
        backoff = 0.25
        while True:
            try:
                status, reply = self._post(body)
            except (OSError, http.client.HTTPException) as error:
                status, reply = 503, str(error)
            if status == 200:
                results: list[dict[str, Any]] = json.loads(reply)["results"]
                return results
            if status not in RETRYABLE_STATUSES:
                raise RecapkitError(f"The reward server refused the request ({status}): {_error_message(reply)}")
            # A 429 means that the server is busy but alive, so it does not count against `patience`.
            failing_since = None if status == 429 else failing_since or time.monotonic()
            if failing_since and time.monotonic() - failing_since >= self._patience:
                raise RecapkitError(
                    f"The reward server has not answered for {self._patience:g} s: {_error_message(reply)}"
                )
            time.sleep(backoff * random.uniform(0.75, 1))
            backoff = min(2 * backoff, 5)

    def close(self) -> None:
        """Stops the server that this client started, if any."""
        with self._lock:
            if self._server:
                self._server.close()
            self._server = None

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_server": None, "_lock": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state, _lock=threading.Lock())

    def _address(self) -> tuple[str, str | None]:
        if self._url:
            return self._url, self._token
        with self._lock:
            if self._server is None or self._server.process.poll() is not None:
                self._server = Server(self._settings)
            return self._server.url, self._server.token

    def _post(self, body: bytes) -> tuple[int, str]:
        url, token = self._address()
        parts = urlsplit(url)
        # urllib is avoided because it would send traffic within a cluster through HTTP_PROXY.
        connect = http.client.HTTPSConnection if parts.scheme == "https" else http.client.HTTPConnection
        connection = connect(parts.hostname or "", parts.port, timeout=TIMEOUT_SECONDS)
        headers = {
            "content-type": "application/json",
            **({"authorization": f"Bearer {token.strip()}"} if token else {}),
        }
        try:
            connection.request("POST", f"{parts.path.rstrip('/').removesuffix('/v1')}/v1/rewards", body, headers)
            response = connection.getresponse()
            return response.status, response.read().decode(errors="replace")
        finally:
            connection.close()


def _batches(rollouts: Sequence[Mapping[str, Any]]) -> Iterator[list[str]]:
    """Serialises rollouts in batches. Those of one prompt stay together, unless the batch reaches twice its size."""
    batch: list[str] = []
    size = 0
    previous = None
    for rollout in rollouts:
        reference = {name: value for name, value in rollout.items() if name != "response"}
        fullness = max(len(batch) / BATCH_ROLLOUTS, size / BATCH_BYTES)
        if fullness >= (1 if reference != previous else 2):
            yield batch
            batch, size = [], 0
        batch.append(json.dumps(rollout))
        size += len(batch[-1])
        previous = reference
    yield batch


def _error_message(reply: str) -> str:
    try:
        return str(json.loads(reply)["error"]["message"])
    except (ValueError, KeyError, TypeError, RecursionError):
        return reply[:200]


_shared: dict[str, RewardClient] = {}


def shared_client(settings: Mapping[str, Any]) -> RewardClient:
    """Returns one cached client per set of settings, for trainers that pass the settings with every call."""
    key = json.dumps(to_jsonable(settings), sort_keys=True, default=str)
    return _shared.get(key) or _shared.setdefault(key, RewardClient(**settings))
