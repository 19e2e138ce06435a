"""A signal at any moment leaves the old files or the new ones, and nothing else.

RINGLESS_TEST_SIGNALS is how many to send to each command. test_keys.py has the commands for keys.
"""

import os
import random
import shutil
import signal
import subprocess
import time
from functools import partial
from pathlib import Path

import psutil
import pytest
from programs import attempt, everything, ringless, run
from support.commands import words
from support.folders import public_folder
from support.paths import RINGLESS

COUNT = int(os.environ.get("RINGLESS_TEST_SIGNALS", "100"))
SIGNALS = [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1, signal.SIGKILL]
DATA = os.urandom(100_000)
# It commits its chart while a pool of threads is still there.
SIMULATE = "params simulate --n 16 --q 512 -B 2 --table D2 --exchanges 2 --seed 1 --plot chart.svg"
OTHER_COMMANDS = [
    "tunnel keys . --name localhost",
    "tunnel keys . --client ann",
    "config openssl --out openssl.cnf",
    SIMULATE,
]


def take_signals():
    # A background job inherits an order to ignore some.
    for ending in SIGNALS[:-1]:
        signal.signal(ending, signal.SIG_DFL)


@pytest.fixture(params=["encrypt", "decrypt", "rekey"])
def job(request, alice, bob):
    """A command, the files that it starts from, and a reader of what it makes of `target`."""
    file = alice.encrypt(DATA, "cms")
    forced = ["-o", "target", "--force", "source"]
    command, files, read = {
        "encrypt": (["-r", bob.pub, *forced], {"source": DATA, "target": b"old"}, bob.decrypt),
        "decrypt": (["-k", alice.key, *forced], {"source": file, "target": b"old"}, bytes),
        "rekey": (["-k", alice.key, "-r", bob.pub, "target"], {"target": file}, bob.decrypt),
    }[request.param]
    return words([RINGLESS, request.param, *command]), files, read


def restore(files):
    for name in os.listdir():
        shutil.rmtree(name) if os.path.isdir(name) else os.unlink(name)
    for name, content in files.items():
        Path(name).write_bytes(content)


def check(files, read, ending):
    """Returns whether the new file is in place."""
    found = everything()
    for name in set(found) - set(files):
        assert ending == signal.SIGKILL and read(found[name]) == DATA, name
    is_new = found["target"] != files["target"]
    assert not is_new or read(found["target"]) == DATA
    return is_new


def send_random_signals(command, files, judge):
    """`judge` checks what a signal left, and returns whether that is the new files."""
    outcomes, chance = set(), random.Random(24)
    # The delay follows the moment of the rename, however fast or busy the machine is.
    delay = 0.005
    for _ in range(COUNT):
        restore(files)
        ending = chance.choice(SIGNALS)
        with subprocess.Popen(command, preexec_fn=take_signals, stdout=subprocess.PIPE) as process:
            time.sleep(delay * chance.uniform(0.5, 1.5))
            process.send_signal(ending)
            assert process.wait() in (0, -ending)
        outcomes.add(is_new := judge(ending))
        delay *= 0.85 if is_new else 1.15
    assert outcomes == {False, True}


def test_random_signals(job):
    command, files, read = job
    send_random_signals(command, files, partial(check, files, read))


@pytest.mark.parametrize("line", OTHER_COMMANDS)
def test_random_signals_to_other_commands(line):
    command = words([RINGLESS, *line.split(), "--force"])
    run(*command)
    # Keys differ from run to run, but a whole file always has the same last line.
    last_lines = {name: file.splitlines()[-1] for name, file in everything().items()}
    old = dict.fromkeys(last_lines, b"old")

    def judge(ending):
        found = everything()
        new = {name for name in old if found[name] != b"old"}
        assert all(found[name].splitlines()[-1] == last_lines[name] for name in new)
        assert ending == signal.SIGKILL or (set(found) == set(old) and new in (set(), set(old)))
        return bool(new)

    send_random_signals(command, old, judge)


@pytest.mark.parametrize("call", ["linkat", "?rename,?renameat,renameat2"])
def test_a_signal_between_two_outputs_waits_for_both(call):
    search = "params search --classical 50 --key-bits 32 --procedure frodo --out set --plot chart"
    strace = ["strace", "-qq", "-o", os.devnull, "-e", f"inject={call}:signal=TERM"]
    assert attempt(*strace, RINGLESS, *search.split()).returncode == -signal.SIGTERM
    assert set(everything()) == {"set", "chart"}


def test_random_signals_to_a_new_site():
    command = words([RINGLESS, "config", "nginx", "--site", "site", "--program", "openssl"])

    def files():
        return {path for path in Path().rglob("*") if path.is_file()}

    run(*command)
    whole = files()

    def judge(ending):
        found = files()
        assert ending == signal.SIGKILL or found in (set(), whole)
        return bool(found)

    send_random_signals(command, {}, judge)


def test_a_signal_leaves_no_temporary_file_in_the_state_folder():
    strace = ["strace", "-qq", "-o", os.devnull, "-e", "inject=linkat:signal=TERM"]
    with public_folder() as state:
        command = [*strace, "-E", f"XDG_STATE_HOME={state}", RINGLESS, "config", "environment"]
        assert attempt(*command).returncode == -signal.SIGTERM
        assert [file.suffix for file in Path(state, "ringless").iterdir()] == [".cnf"]


def test_a_signal_to_a_process_with_idle_threads_waits_for_the_renames():
    slowed = ["strace", "-qq", "-o", os.devnull, "-e", "inject=linkat:delay_exit=2s"]
    command = words([*slowed, RINGLESS, *SIMULATE.split()])
    with psutil.Popen(command, preexec_fn=take_signals, stdout=subprocess.PIPE) as strace:
        while not os.listdir() and strace.poll() is None:
            time.sleep(0.001)
        [process] = strace.children()
        assert process.num_threads() > 1
        process.terminate()
    assert (strace.returncode, os.listdir()) == (-signal.SIGTERM, ["chart.svg"])


@pytest.mark.parametrize("call", ["linkat", "?rename,?renameat,renameat2"])
def test_a_signal_in_the_middle_of_the_renames_waits_for_them(job, call):
    command, files, read = job
    restore(files)
    strace = ["strace", "-qq", "-o", os.devnull, "-e", f"inject={call}:signal=TERM"]
    assert attempt(*strace, *command).returncode == -signal.SIGTERM
    assert check(files, read, signal.SIGTERM)


def test_a_lock_that_the_user_holds_on_the_folder_stops_nothing(alice):
    pair = ["keygen", "--out", "key", "--pub", "pub"]
    assert attempt("flock", ".", RINGLESS, *pair).returncode == 0
    assert ringless("pubkey", "key") == Path("pub").read_bytes()
