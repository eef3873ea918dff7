from __future__ import annotations

import http.client
import json
import os
import random
import selectors
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from typing import Any
from urllib.parse import unquote, urlsplit

from recapkit._errors import RecapkitError
from recapkit._rows import to_jsonable
from recapkit._server import Server

RETRYABLE_STATUSES = (429, 502, 503, 504)
BATCH_ROLLOUTS = 2048
BATCH_BYTES = 2**25
# On a CPU, a large step can take hours. So a reply is awaited for as long as the server answers a probe this often.
PROBE_EVERY_SECONDS = 60
PROBE_TIMEOUT_SECONDS = 300
# The limit on any other silence of a connection.
TIMEOUT_SECONDS = 3600


class RewardClient:
    """Scores rollouts on the server at `url` or `RECAPKIT_URL`. With neither, it starts one when first called.

    `settings` are the flags of `recapkit drama serve` in snake case, such as `graphs` and `classifier_url`.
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

        `fill` adds `filled`, in which failed scores are imputed. `explain` adds the caption's alignment, as does
        `"explain": True` in one rollout.
        """
        flags = json.dumps({"fill": fill, "explain": explain})[1:]
        given = to_jsonable(rollouts)
        results: dict[int, dict[str, Any]] = {}
        for batch in _batches(given):
            body = f'{{"rollouts": [{",".join(batch.values())}], {flags}'
            results.update(zip(batch, self._send(body.encode())))
        return [results[index] for index in range(len(given))]

    def _health(self) -> dict[str, Any]:
        """The server's settings, as `GET /health` gives them."""
        with closing(self._request("GET", "/health", None, PROBE_TIMEOUT_SECONDS)) as connection:
            about = json.loads(connection.getresponse().read())
        return about if isinstance(about, dict) else {}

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
        with closing(self._request("POST", "/v1/rewards", body, TIMEOUT_SECONDS)) as connection:
            with selectors.DefaultSelector() as selector:
                selector.register(connection.sock, selectors.EVENT_READ)
                while not selector.select(PROBE_EVERY_SECONDS):
                    with closing(self._request("GET", "/health", None, PROBE_TIMEOUT_SECONDS)) as probe:
                        probe.getresponse()
            response = connection.getresponse()
            return response.status, response.read().decode(errors="replace")

    def _request(self, method: str, path: str, body: bytes | None, timeout: float) -> http.client.HTTPConnection:
        url, token = self._address()
        parts = urlsplit(url)
        # urllib is avoided because it would send traffic within a cluster through HTTP_PROXY.
        connect = http.client.HTTPSConnection if parts.scheme == "https" else http.client.HTTPConnection
        connection = connect(parts.hostname or "", parts.port, timeout=timeout)
        headers = {
            "content-type": "application/json",
            **({"authorization": f"Bearer {token.strip()}"} if token else {}),
        }
        try:
            connection.request(method, parts.path.rstrip("/").removesuffix("/v1") + path, body, headers)
        except BaseException:
            connection.close()
            raise
        return connection


def group_indexes(rollouts: Sequence[Mapping[str, Any]]) -> list[list[int]]:
    """The indexes of each prompt's rollouts, wherever they stand. EasyR1, for one, sorts a step by length."""
    groups: dict[str, list[int]] = {}
    for index, rollout in enumerate(rollouts):
        shared = {name: value for name, value in rollout.items() if name not in ("response", "explain")}
        key = shared if rollout.get("group") is None else rollout["group"]
        groups.setdefault(json.dumps(key, sort_keys=True), []).append(index)
    return list(groups.values())


def _batches(rollouts: Sequence[Mapping[str, Any]]) -> Iterator[dict[int, str]]:
    """Serialises rollouts in batches, by index. A prompt's stay together, unless the batch reaches twice its size."""
    batch: dict[int, str] = {}
    size = 0
    for group in group_indexes(rollouts):
        for index in group:
            if max(len(batch) / BATCH_ROLLOUTS, size / BATCH_BYTES) >= (1 if index == group[0] else 2):
                yield batch
                batch, size = {}, 0
            batch[index] = json.dumps(rollouts[index])
            size += len(batch[index])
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
