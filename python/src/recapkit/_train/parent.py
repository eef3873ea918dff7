"""Exits when the CLI does, which closes our stdin. An orphaned trainer must not write to the unlocked output folder."""

import os
import select
import sys
import threading
import time

POLL_SECONDS = 0.1


def exit_with_parent() -> None:
    threading.Thread(target=_watch, daemon=True).start()


def _watch() -> None:
    # Polls instead of reading: on Windows a blocked read hangs any library that inspects stdin on import, such as
    # NumPy.
    while not _has_closed():
        time.sleep(POLL_SECONDS)
    os._exit(130)


def _has_closed() -> bool:
    if sys.platform == "win32":
        import _winapi
        import msvcrt

        try:
            _winapi.PeekNamedPipe(msvcrt.get_osfhandle(0))
        except OSError:
            return True
        return False
    # The CLI never writes to our stdin, so it becomes readable only when it closes.
    return bool(select.select([0], [], [], 0)[0])
