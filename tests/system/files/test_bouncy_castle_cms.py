"""Files to and from Bouncy Castle, whose jars are on CLASSPATH."""

import os
import subprocess
from pathlib import Path

import pytest
from programs import PLAIN, ringless

# Bouncy Castle has only ISO's sets, and no hybrid.
CASES = [
    *[(PLAIN, size) for size in [0, 1, 1 << 18, 100_000_000]],
    *[(f"FrodoKEM-{name}", 1000) for name in ["976-SHAKE", "1344-AES", "1344-SHAKE"]],
]


@pytest.fixture(scope="module")
def peer():
    command = ["java", "-Xmx1500m", Path(__file__).with_name("CmsPeer.java")]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, text=True, **pipes) as java:

        def ask(verb, *files):
            print(verb, *map(os.path.abspath, files), sep="\n", file=java.stdin, flush=True)
            assert java.stdout.readline() == "done\n"

        yield ask


@pytest.mark.parametrize(("algorithm", "size"), CASES)
def test_each_opens_the_others_file(peer, person, algorithm, size):
    carol, data = person("carol", algorithm), os.urandom(size)
    Path("large").write_bytes(data)
    ringless("encrypt", "-r", carol.pub, "-o", "large.cms", "large")
    peer("decrypt", carol.key, "large.cms", "large.out")
    assert Path("large.out").read_bytes() == data

    for verb in ["encrypt", "stream"]:
        peer(verb, carol.pub, "large", "large.cms")
        assert ringless("decrypt", "-k", carol.key, "large.cms") == data
