"""await_server.py PID: returns once that process or a descendant listens, and fails if it ends."""

import contextlib
import sys
import time

import psutil


def listens(process):
    with contextlib.suppress(psutil.Error):  # A helper of the server may end at any moment.
        return any(socket.status == psutil.CONN_LISTEN for socket in process.net_connections())
    return False


with contextlib.suppress(psutil.NoSuchProcess):
    server = psutil.Process(int(sys.argv[1]))
    while server.status() != psutil.STATUS_ZOMBIE:
        if any(map(listens, [server, *server.children(recursive=True)])):
            sys.exit(0)
        time.sleep(0.05)
sys.exit("the server ended without listening")
