import json
import os
import pickle
import socket
import subprocess
import sys
import threading
import time
from contextlib import nullcontext, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from rows import GRAPH, rollout

from recapkit import RecapkitError, RewardClient, pack
from recapkit._client import _error_message
from recapkit._rows import merged_reference
from recapkit._server import _flags, _key_environment

PERFECT = [{"response": rollout(), "ground_truth": "B", "graph": GRAPH}]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def test_starts_its_server_again_if_that_dies_and_survives_pickling(settings):
    client = RewardClient(**settings)
    assert client.score(PERFECT)[0]["reward"] == 1
    client._server.process.kill()
    assert client.score(PERFECT)[0]["reward"] == 1
    assert pickle.loads(pickle.dumps(client)).score(PERFECT)[0]["reward"] == 1


def test_its_server_ends_when_the_trainer_is_killed(settings):
    code = f"from recapkit import *; c = RewardClient(**{settings}); print(c._address()[0], flush=True); input()"
    with subprocess.Popen([sys.executable, "-c", code], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as trainer:
        port = int(trainer.stdout.readline().split(b":")[-1])
        assert is_listening(port)
        trainer.kill()
    deadline = time.monotonic() + 30
    while is_listening(port):
        assert time.monotonic() < deadline
        time.sleep(0.1)


def test_uses_a_running_server_and_raises_when_it_is_gone(settings, monkeypatch):
    owner = RewardClient(**settings)
    owner.score([])
    monkeypatch.setenv("RECAPKIT_URL", owner._server.url)
    with pytest.raises(RecapkitError, match=r"\(401\)"):
        RewardClient().score(PERFECT)
    with pytest.raises(RecapkitError, match="graphs: a running server keeps its own settings"):
        RewardClient(graphs="g.json")
    client = RewardClient(token=owner._server.token, patience=0.3)
    assert client.score(PERFECT)[0]["reward"] == 1
    owner.close()
    with pytest.raises(RecapkitError, match="has not answered"):
        client.score(PERFECT)


def test_says_why_its_server_cannot_start(settings, monkeypatch):
    with pytest.raises(RecapkitError, match=r"absent\.json: no such file"):
        RewardClient(graphs="absent.json", **settings).score(PERFECT)
    with pytest.raises(RecapkitError, match="unknown option '--grpahs"):
        RewardClient(grpahs="g.json").score(PERFECT)
    monkeypatch.setenv("RECAPKIT_BIN", os.devnull + "-absent")
    with pytest.raises(RecapkitError, match="command was not found"):
        RewardClient().score(PERFECT)


def test_sends_a_step_that_is_over_the_servers_limit_in_parts(settings):
    step = [{"response": "<answer>B</answer>", "ground_truth": "AB"[index // 7 % 2]} for index in range(8300)]
    results = RewardClient(**settings).score(step)
    assert [result["accuracy"] for result in results] == [index // 7 % 2 for index in range(8300)]


def test_keeps_a_shuffled_group_in_one_request(monkeypatch):
    sent = []

    def send(_, body):
        sent.append(json.loads(body)["rollouts"])
        return sent[-1]

    monkeypatch.setattr(RewardClient, "_send", send)
    step = [{"response": str(index), "ground_truth": index % 512} for index in range(2560)]
    assert RewardClient().score(step) == step
    first, second = ({rollout["ground_truth"] for rollout in batch} for batch in sent)
    assert not first & second


@pytest.mark.parametrize("is_alive", [True, False])
def test_waits_for_a_slow_step_only_while_the_server_answers(monkeypatch, is_alive):
    probes, released = [], threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["content-length"]))
            released.wait(60)
            self.answer(b'{"results": [{"reward": 1}]}')

        def do_GET(self):
            probes.append(self.path)
            if len(probes) == 5:
                released.set()
            if is_alive:
                self.answer(b"{}")

        def answer(self, body):
            with suppress(OSError):
                self.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n" + body)

    monkeypatch.setattr("recapkit._client.PROBE_EVERY_SECONDS", 0.01)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        client = RewardClient(f"http://127.0.0.1:{server.server_port}", patience=0)
        with nullcontext() if is_alive else pytest.raises(RecapkitError, match="has not answered"):
            assert client.score(PERFECT) == [{"reward": 1}]
        released.set()
        server.shutdown()


def test_packs_what_pandas_gives():
    class Array:
        def tolist(self):
            return ["A. 是", "B. 否"]

    assert (
        pack({"answer": "B", "candidates": Array(), "caption": float("nan")})
        == '{"answer": "B", "candidates": ["A. 是", "B. 否"]}'
    )


def test_text_nested_too_deep_to_parse_stays_text():
    deep = "[" * 200_000
    assert merged_reference(deep, {}) == {"answer": deep}
    assert _error_message(deep) == deep[:200]


def test_keeps_the_key_of_the_extractor_from_other_servers():
    assert _key_environment({"model": "m", "api_key": "sk-a", "judge_url": "http://b/v1"}) == {
        "RECAPKIT_MODEL_KEY": "sk-a"
    }


def test_keeps_the_key_of_the_classifier_off_the_command_line():
    settings = {"classifier_url": "http://127.0.0.1:8000", "classifier_key": "sk-c"}
    assert _flags(settings) == ["--classifier-url=http://127.0.0.1:8000"]
    assert _key_environment(settings) == {"RECAPKIT_CLASSIFIER_KEY": "sk-c"}
