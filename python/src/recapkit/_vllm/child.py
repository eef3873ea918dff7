"""The process behind `--engine vllm`. It reads a model, tokenizes for the CLI, and becomes `vllm serve` when told to.

The CLI calls the methods of `Session` with lines of JSON on file descriptor 3. src/memento/decode/vllm/child.ts is
the other side. One process does all three, so that PyTorch and Transformers are imported once.
"""

from __future__ import annotations

import json
import os
import shutil
import signal
import sys
import threading
import time
from typing import Any

from recapkit._vllm import register

CHANNEL = 3
STOP_SECONDS = 15
MESSAGE_CHARS = 500


class Session:
    def __init__(self) -> None:
        self.tokenizer: Any = None
        self.device = ""
        self.server_args: list[str] | None = None

    def describe(self, model: str, options: dict[str, Any]) -> dict[str, Any] | None:
        """Returns None where vLLM finds no hardware that it runs on."""
        from vllm.platforms import current_platform

        from recapkit._vllm.description import describe_model

        self.device = current_platform.device_type
        if not self.device:
            return None
        self.tokenizer, description = describe_model(model, **{"trust_remote_code": False, **options})
        return {"device": self.device, **description}

    def tokenize(self, text: str, parse_controls: bool, continues: bool) -> list[int]:
        def encode(part: str) -> list[int]:
            how = {"add_special_tokens": False, "split_special_tokens": not parse_controls, "verbose": False}
            return list(self.tokenizer.encode(part, **how))

        # SentencePiece puts a space first. A line break in front of the text takes that space, and is then dropped.
        if continues and len(head := encode("\n")) > 1 and (tokens := encode(f"\n{text}"))[: len(head)] == head:
            return tokens[len(head) :]
        return encode(text)

    def serve(self, args: list[str], threads: int | None, processes: int) -> None:
        import psutil

        if threads:
            os.environ["OMP_NUM_THREADS"] = str(threads)
        elif self.device == "cpu":
            allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
            cores = min(allowed, psutil.cpu_count(logical=False) or allowed)
            # The scheduler polls for work, and a thread that shares its core would hold up all the others.
            os.environ.setdefault("OMP_NUM_THREADS", str(max(1, (cores - 1) // processes)))
        self.server_args = args


def serve(folder: str) -> None:
    if os.fork() == 0:
        watch(folder)
    os.set_inheritable(CHANNEL, False)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    session = Session()
    with open(CHANNEL, "rb", closefd=False) as calls:
        while session.server_args is None:
            line = calls.readline()
            if not line:
                return
            answer(session, line)
    threading.Thread(target=keep_answering, args=(session,), daemon=True).start()

    from recapkit._vllm import cli

    sys.argv = ["vllm", "serve", *session.server_args]
    cli.main()


def keep_answering(session: Session) -> None:
    """The CLI sends nothing between `serve` and its reply, so no call is lost with the first reader's buffer."""
    with open(CHANNEL, "rb", closefd=False) as calls:
        for line in calls:
            answer(session, line)


def answer(session: Session, line: bytes) -> None:
    call = json.loads(line)
    try:
        reply = {"result": getattr(session, call["method"])(*call["args"])}
    except Exception as error:
        message = " ".join(str(error).split())[:MESSAGE_CHARS]
        reply = {"error": {"kind": type(error).__name__, "message": message}}
    with open(CHANNEL, "wb", closefd=False) as replies:
        replies.write(json.dumps(reply).encode() + b"\n")


def watch(folder: str) -> None:
    """Ends vLLM's processes once stdin closes, as it does however the CLI ends. An orphan would keep the GPU.

    This is a process and not a thread, so that it still runs when the server hangs in native code or is killed.
    """
    server = os.getpgrp()
    try:
        os.close(CHANNEL)
        os.read(0, 1)
        if os.getppid() == server:
            os.kill(server, signal.SIGTERM)
        deadline = time.monotonic() + STOP_SECONDS
        while os.getppid() == server and time.monotonic() < deadline:
            time.sleep(0.02)
    finally:
        shutil.rmtree(folder, ignore_errors=True)
        os.killpg(server, signal.SIGKILL)


def download(name: str, revision: str) -> None:
    from huggingface_hub import snapshot_download

    wanted = ["*.json", "*.safetensors", "*.jinja", "*.model", "*.tiktoken", "*.txt", "*.py"]
    try:
        folder = snapshot_download(name, revision=revision, allow_patterns=wanted)
        if not any(file.endswith(".safetensors") for file in os.listdir(folder)):
            folder = snapshot_download(name, revision=revision, allow_patterns=[*wanted, "pytorch_model*.bin"])
    except Exception as error:
        sys.exit(" ".join(str(error).split())[:MESSAGE_CHARS])
    print(folder)


if __name__ == "__main__":
    if sys.argv[1] == "serve":
        serve(sys.argv[2])
    else:
        download(*sys.argv[2:])
elif __name__ == "__mp_main__":
    # vLLM's own child processes import this module under that name, and need the plugin too.
    register()
