"""What loopback hides: handshakes between two network namespaces of our own. Needs root.

Each namespace has one TUN device, and a thread here carries packets between them, late.
"""

import fcntl
import os
import select
import struct
import subprocess
import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from .tables import Row
from .tool import ask, certify, rustls_server

GROUPS = ["X25519", "x25519_newhope", "x25519_frodo640aes", "p384_frodo976aes", "p521_frodo1344aes"]
# From the range kept for benchmarks. The namespaces have no other route.
CLIENT, SERVER = "198.18.0.1", "198.18.0.2"
TUNSETIFF, IFF_TUN_NO_PI = 0x400454CA, 0x1001


def ip(words: str) -> None:
    subprocess.run(["ip", *words.split()], check=True)


@contextmanager
def host(name: str, address: str, peer: str, window: int) -> Iterator[int]:
    """A namespace whose TCP starts with `window` segments. Gives the far end of its device."""
    with ExitStack() as stack:
        ip(f"netns add {name}")
        stack.callback(ip, f"netns delete {name}")
        device = os.open("/dev/net/tun", os.O_RDWR)
        stack.callback(os.close, device)
        fcntl.ioctl(device, TUNSETIFF, struct.pack("16sH", name.encode(), IFF_TUN_NO_PI))
        ip(f"link set {name} netns {name}")
        ip(f"-n {name} address add {address}/32 dev {name}")
        ip(f"-n {name} link set {name} up")
        ip(f"-n {name} route add {peer}/32 dev {name} initcwnd {window}")
        yield device


@contextmanager
def wire(a: int, b: int, delay: float) -> Iterator[None]:
    def carry() -> None:
        in_flight: deque[tuple[float, int, bytes]] = deque()
        while not done.is_set():
            wait = max(0, in_flight[0][0] - time.monotonic()) if in_flight else 0.05
            for device in select.select([a, b], [], [], wait)[0]:
                in_flight.append((time.monotonic() + delay, a + b - device, os.read(device, 2048)))
            while in_flight and in_flight[0][0] <= time.monotonic():
                os.write(*in_flight.popleft()[1:])

    done, thread = threading.Event(), threading.Thread(target=carry)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


def handshakes(round_trip_ms: int, window: int, directory: Path) -> list[float]:
    near, far = f"bench{os.getpid()}c", f"bench{os.getpid()}s"
    with (
        host(near, CLIENT, SERVER, window) as a,
        host(far, SERVER, CLIENT, window) as b,
        wire(a, b, round_trip_ms / 2000),
        rustls_server(SERVER, directory, GROUPS, ["ip", "netns", "exec", far]) as server,
    ):
        load = ["load", f"{SERVER}:{server.port}", server.cert]
        inside = ["ip", "netns", "exec", near]
        rows = [ask(*load, group, 1, 1, 12 * round_trip_ms, within=inside) for group in GROUPS]
    return [round(row["handshake_ms"], 1) for row in rows]


def table() -> list[Row]:
    with TemporaryDirectory() as folder:
        certify(Path(folder), "ECDSA")
        columns = {
            f"{delay} ms, window {window}": handshakes(delay, window, Path(folder))
            for delay in [20, 100]
            for window in [10, 20]
        }
    return [
        {"group": group} | {name: times[i] for name, times in columns.items()}
        for i, group in enumerate(GROUPS)
    ]
