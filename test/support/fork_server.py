"""Runs Python programs in forks of one process that has already imported PyTorch and TRL, which takes about 10 s.

serve SOCKET            imports the libraries, prints a line, and serves until its stdin closes
run SOCKET ARGUMENTS…   acts as `python ARGUMENTS…`, where they are `-m MODULE …` or `SCRIPT …`
"""

import gc
import json
import os
import runpy
import select
import shutil
import signal
import socket
import sys
from importlib import import_module

PRELOADED = ["peft", "trl.trainer.grpo_trainer", "trl.trainer.sft_trainer"]
STANDARD_STREAMS = [0, 1, 2]


def run(address: str, arguments: list[str]) -> None:
    """Hands this process's streams, folder and environment to a fork, and then ends as the fork does."""
    with socket.socket(socket.AF_UNIX) as connection, connection.makefile("r") as replies:
        connection.connect(address)
        socket.send_fds(connection, [b"."], STANDARD_STREAMS)
        request = {"arguments": arguments, "cwd": os.getcwd(), "env": dict(os.environ)}
        connection.sendall(json.dumps(request).encode() + b"\n")
        pid = int(replies.readline())
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda received, _: os.kill(pid, received))
        code = int(replies.readline())
    sys.exit(code if code >= 0 else 128 - code)


def serve(address: str) -> None:
    gc.disable()
    for name in PRELOADED:
        import_module(name)
    gc.freeze()
    gc.enable()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    listener = socket.create_server(address, family=socket.AF_UNIX)
    print("ready")
    while sys.stdin not in select.select([sys.stdin, listener], [], [])[0]:
        connection, _ = listener.accept()
        if os.fork() == 0:
            listener.close()
            supervise(connection)
            return
        connection.close()
    shutil.rmtree(os.path.dirname(address))


def supervise(connection: socket.socket) -> None:
    """Forks again to run the program, so that its exit code can be reported however it ends."""
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    _, streams, _, _ = socket.recv_fds(connection, 1, len(STANDARD_STREAMS))
    with connection.makefile("r") as lines:
        request = json.loads(lines.readline())
    pid = os.fork()
    if pid == 0:
        connection.close()
        execute(streams, **request)
        return
    try:
        connection.sendall(b"%d\n" % pid)
        connection.sendall(b"%d\n" % os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
    finally:
        os._exit(0)


def execute(streams: list[int], arguments: list[str], cwd: str, env: dict[str, str]) -> None:
    for stream, number in zip(streams, STANDARD_STREAMS):
        os.dup2(stream, number)
        os.close(stream)
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    sys.path[:1] = filter(None, env.get("PYTHONPATH", "").split(os.pathsep))
    # torchrun passes this to its workers. The server is unbuffered already.
    arguments = arguments[arguments[0] == "-u" :]
    if arguments[0] == "-m":
        sys.argv = arguments[1:]
        runpy.run_module(arguments[1], run_name="__main__", alter_sys=True)
    else:
        sys.argv = arguments
        sys.path.insert(0, os.path.dirname(os.path.abspath(arguments[0])))
        runpy.run_path(arguments[0], run_name="__main__")


if sys.argv[1] == "serve":
    serve(sys.argv[2])
else:
    run(sys.argv[2], sys.argv[3:])
