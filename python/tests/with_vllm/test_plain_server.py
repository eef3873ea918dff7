"""`vllm serve MODEL` with no setting of ours, which finds the plugin by its entry point."""

import json
import subprocess
import sys
import tempfile
import time
from types import SimpleNamespace

import httpx
import pytest

from recapkit._vllm.reference import largest_gap

FLAGS = "--dtype float32 --enforce-eager --max-model-len 512 --kv-cache-memory-bytes 16777216 --reasoning-parser qwen3"
BLOCK = "<|block_start|> w1 w2 w3 <|block_end|> <|summary_start|> w4 <|summary_end|>"


@pytest.fixture(scope="module")
def client(folder):
    with tempfile.TemporaryDirectory() as private:
        socket = f"{private}/socket"
        command = [sys.executable, "-m", "vllm.entrypoints.cli.main", "serve", folder, "--uds", socket, *FLAGS.split()]
        client = httpx.Client(transport=httpx.HTTPTransport(uds=socket), base_url="http://localhost", timeout=200)
        with subprocess.Popen([*command, "--gpu-memory-utilization", "0.05"]) as server:
            try:
                while not is_up(client):
                    assert server.poll() is None
                    time.sleep(0.5)
                yield client
            finally:
                server.terminate()


def is_up(client):
    try:
        return client.get("/health").is_success
    except httpx.TransportError:
        return False


def chat(client, *turns, **fields):
    messages = [{"role": ("user", "assistant")[index % 2], "content": text} for index, text in enumerate(turns)]
    return client.post("/v1/chat/completions", json={"messages": messages, "max_tokens": 4, **fields})


@pytest.mark.parametrize(
    ("settings", "hidden"),
    [({}, [(12, 15, 18)]), ({"mask_delimiters": True}, [(11, 16, 18)]), ({"keep_last_n_blocks": -1}, [])],
)
def test_it_evicts_the_assistants_blocks_and_not_the_users(client, model, settings, hidden):
    reply = chat(client, BLOCK, BLOCK, "w5", logprobs=True, return_token_ids=True, vllm_xargs=settings).json()
    [choice] = reply["choices"]
    logprobs = [
        {token: SimpleNamespace(logprob=each["logprob"])}
        for token, each in zip(choice["token_ids"], choice["logprobs"]["content"], strict=True)
    ]
    response = SimpleNamespace(token_ids=choice["token_ids"], logprobs=logprobs)
    output = SimpleNamespace(prompt_token_ids=reply["prompt_token_ids"], prompt_logprobs=None, outputs=[response])
    assert largest_gap(model, output, hidden) < 0.001
    assert largest_gap(model, output, [(2, 5, 8), *hidden]) > 0.01


@pytest.mark.parametrize("stream", [False, True])
def test_a_bad_setting_gets_400(client, stream):
    reply = chat(client, "w1", stream=stream, vllm_xargs={"keep_last_n_blocks": "all"})
    assert reply.status_code == 400
    assert "keep_last_n_blocks must be a whole number" in reply.json()["error"]["message"]
    assert chat(client, "w1").status_code == 200


def test_delimiters_survive_the_detokenizer_and_the_reasoning_parser(client):
    whole = chat(client, "w1", allowed_token_ids=[1]).json()["choices"][0]["message"]["reasoning"]
    events = chat(client, "w1", allowed_token_ids=[1], stream=True).text.split("data: ")[1:-1]
    streamed = "".join(json.loads(event)["choices"][0]["delta"].get("reasoning") or "" for event in events)
    assert whole.strip() == streamed.strip() == "<|block_end|>" * 4
