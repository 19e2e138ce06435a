"""A signal at any moment leaves the old files or the new ones, and nothing else.

RINGLESS_TEST_SIGNALS is how many to send to each command. test_keys.py has the commands for keys.
"""

import os
import random
import signal
import subprocess
import time
from pathlib import Path

import pytest
from programs import attempt, everything, ringless
from support.commands import words
from support.paths import RINGLESS

COUNT = int(os.environ.get("RINGLESS_TEST_SIGNALS", "100"))
SIGNALS = [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1, signal.SIGKILL]
DATA = os.urandom(100_000)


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
        os.unlink(name)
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


def test_random_signals(job):
    (command, files, read), outcomes, chance = job, set(), random.Random(24)
    # The delay follows the moment of the rename, however fast or busy the machine is.
    delay = 0.005
    for _ in range(COUNT):
        restore(files)
        ending = chance.choice(SIGNALS)
        with subprocess.Popen(command, preexec_fn=take_signals, stdout=subprocess.PIPE) as process:
            time.sleep(delay * chance.uniform(0.5, 1.5))
            process.send_signal(ending)
            assert process.wait() in (0, -ending)
        outcomes.add(is_new := check(files, read, ending))
        delay *= 0.85 if is_new else 1.15
    assert outcomes == {False, True}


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
