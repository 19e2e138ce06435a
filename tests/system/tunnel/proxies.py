"""Starts either end of a tunnel on loopback: ours, or another program with the provider.

Each takes a directory of its own, the folder that `ringless tunnel keys` made for `localhost`, and
the port to pass connections to. The benchmark uses these too.
"""

import os
import subprocess
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from servers import RINGLESS, Server, free_port, listening, wait_until

GROUP = "p384_frodo976aes"
Proxy = Callable[[str, Path, Path, int], AbstractContextManager[Server]]


def make_keys(folder: Path, name: str = "localhost") -> Path:
    command = [str(RINGLESS), "tunnel", "keys", str(folder), "--name", name, "--force"]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return folder


def identity(keys: Path, role: str) -> list[str | Path]:
    return ["--cert", keys / f"{role}.pem", "--key", keys / f"{role}.key"]


def files(keys: Path, role: str) -> list[str | Path]:
    return [*identity(keys, role), "--ca", keys / "ca.pem"]


@contextmanager
def tunnel(
    role: str,
    directory: Path,
    to: int,
    options: Sequence[str | Path],
    launcher: Sequence[str] = (),
    host: str = "localhost",
) -> Iterator[Server]:
    """Learns the port from the log, since a probe would count as a connection."""
    addresses = ["--listen", "127.0.0.1:0", "--to", f"{host}:{to}"]
    command = [*launcher, RINGLESS, "tunnel", role, *addresses, *options]
    with (
        open(directory / "output.log", "wb") as log,
        # In a session of its own, as the others are: Linux can share the CPU out by session.
        subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stderr=log, start_new_session=True
        ) as process,
    ):
        end = Server(process, 0, directory)
        try:
            wait_until(lambda: "listening on" in end.log() or process.poll() is not None)
            assert process.poll() is None, end.log()
            end.port = int(end.log().partition("listening on 127.0.0.1:")[2].split()[0])
            yield end
        finally:
            process.kill()


def ringless(role: str, directory: Path, keys: Path, to: int) -> AbstractContextManager[Server]:
    """Like the others, it is given an address, and so looks up no name for each connection."""
    name = ["--server-name", "localhost"] if role == "client" else []
    options = [*files(keys, role), *name, "--group", GROUP]
    return tunnel(role, directory, to, options, host="127.0.0.1")


def stunnel(role: str, directory: Path, keys: Path, to: int) -> AbstractContextManager[Server]:
    port = free_port()
    config = f"""foreground = yes
syslog = no
[tunnel]
{"client = yes" if role == "client" else ""}
{"checkHost = localhost" if role == "client" else ""}
accept = 127.0.0.1:{port}
connect = 127.0.0.1:{to}
cert = {keys}/{role}.pem
key = {keys}/{role}.key
CAfile = {keys}/ca.pem
verifyChain = yes
sslVersionMin = TLSv1.3
curves = {GROUP}
sessionResume = no
"""
    return with_provider(["stunnel4"], config, port, directory)


def haproxy(role: str, directory: Path, keys: Path, to: int) -> AbstractContextManager[Server]:
    port, both = free_port(), directory / "identity.pem"
    both.write_text((keys / f"{role}.pem").read_text() + (keys / f"{role}.key").read_text())
    tls = f"ssl crt {both} ca-file {keys}/ca.pem verify required ssl-min-ver TLSv1.3"
    as_server = f"{tls} no-tls-tickets" if role == "server" else ""
    as_client = f"{tls} verifyhost localhost no-ssl-reuse" if role == "client" else ""
    config = f"""global
    maxconn 4096
    tune.bufsize 65536
    tune.ssl.cachesize 0
listen tunnel
    mode tcp
    timeout connect 60s
    timeout client 600s
    timeout server 600s
    bind 127.0.0.1:{port} {as_server}
    server to 127.0.0.1:{to} {as_client}
"""
    return with_provider(["/usr/sbin/haproxy", "-db", "-f"], config, port, directory)


def nginx(role: str, directory: Path, keys: Path, to: int) -> AbstractContextManager[Server]:
    port = free_port()
    as_server = f"""listen 127.0.0.1:{port} ssl;
        ssl_protocols TLSv1.3;
        ssl_certificate {keys}/server.pem;
        ssl_certificate_key {keys}/server.key;
        ssl_client_certificate {keys}/ca.pem;
        ssl_verify_client on;"""
    as_client = f"""listen 127.0.0.1:{port};
        proxy_ssl on;
        proxy_ssl_protocols TLSv1.3;
        proxy_ssl_certificate {keys}/client.pem;
        proxy_ssl_certificate_key {keys}/client.key;
        proxy_ssl_trusted_certificate {keys}/ca.pem;
        proxy_ssl_name localhost;
        proxy_ssl_verify on;"""
    config = f"""load_module /usr/lib/nginx/modules/ngx_stream_module.so;
pid {directory}/nginx.pid;
error_log stderr;
events {{}}
stream {{
    server {{
        {as_server if role == "server" else as_client}
        proxy_pass 127.0.0.1:{to};
    }}
}}
"""
    return with_provider(["/usr/sbin/nginx", "-g", "daemon off;", "-c"], config, port, directory)


@contextmanager
def with_provider(
    command: Sequence[str], config: str, port: int, directory: Path
) -> Iterator[Server]:
    path = directory / "proxy.conf"
    path.write_text(config)
    launcher = [str(RINGLESS), "exec", "--group", GROUP, "--"]
    with own_state() as env, listening([*launcher, *command, path], port, directory, env) as proxy:
        yield proxy


@contextmanager
def own_state() -> Iterator[dict[str, str]]:
    """An environment in which `exec` leaves no file behind. Every user must reach its folder."""
    with TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        yield os.environ | {"XDG_STATE_HOME": folder}


def resident_bytes(proxy: Server) -> int:
    """The memory that is the process's own, without the program's code."""
    status = Path(f"/proc/{proxy.process.pid}/status").read_text()
    return 1024 * int(status.partition("RssAnon:")[2].split()[0])
