"""No bad backup reports success, or takes the place of a good one."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from programs import FORMATS, attempt, everything, refusal, ringless, run
from support.paths import RINGLESS

each_format = pytest.mark.parametrize("format", FORMATS)


@pytest.fixture
def team(alice, bob, person):
    Path("team").mkdir()
    shutil.copy(alice.pub, "team/alice.pub")
    shutil.copy(bob.certificate(), "team/bob.crt")
    shutil.copy(person("dave").pub, "team/dave.PEM")
    return [alice, bob, person("dave")]


def count_recipients(file):
    return len(json.loads(ringless("inspect", "--json", "-", input=file))["recipients"])


def test_a_team_comes_from_a_folder_or_from_one_file(team):
    Path("all").write_bytes(b"".join(everything().values()))
    Path("team/README").write_text("not a key")
    Path("team/._alice.pub").write_text("what macOS leaves")
    for source in ["team", "all"]:
        file = ringless("encrypt", "-R", source, input=b"text")
        assert count_recipients(file) == 3
        assert [who.decrypt(file) for who in team] == [b"text"] * 3
    assert "-R" in refusal("encrypt", "-r", "all", input=b"text")
    assert "-R" in refusal("encrypt", "-r", "team", input=b"text")


def test_a_file_of_recipients_may_be_larger_than_a_key_file(alice):
    Path("all").write_bytes(alice.pub.read_bytes() * 60)
    assert alice.decrypt(ringless("encrypt", "-R", "all", input=b"text")) == b"text"


def test_nobody_is_left_out_in_silence(team):
    Path("empty").mkdir()
    assert "holds no *.pub" in refusal("encrypt", "-R", "empty", input=b"text")
    forced = ["-o", "team/alice.pub", "--force"]
    assert "overwrite the input" in refusal("encrypt", "-R", "team", *forced, status=2)
    Path("team/erin.pub").write_bytes(team[0].pub.read_bytes()[:-100])
    assert "erin.pub" in refusal("encrypt", "-R", "team", input=b"text")


@pytest.mark.parametrize("count", [2, 3])
def test_a_second_key_is_not_taken_for_the_input(team, count):
    keys = sorted(Path("team").iterdir())[:count]
    message = refusal("encrypt", "-r", *keys, input=b"the dump", status=2)
    assert "bob.crt is a public key" in message and "-R" in message


def test_a_key_can_still_be_encrypted_on_purpose(team, alice):
    with alice.pub.open("rb") as key:
        file = ringless("encrypt", "-r", alice.pub, stdin=key)
    assert alice.decrypt(file) == alice.pub.read_bytes()
    run("tar", "-cf", "team.tar", "team")
    file = ringless("encrypt", "-r", alice.pub, "team.tar")
    assert alice.decrypt(file) == Path("team.tar").read_bytes()


@pytest.mark.parametrize(("producer", "content"), [("cat", b"its input"), ("true", b"")])
def test_a_producer_that_succeeds(alice, producer, content):
    command = ["encrypt", "-r", alice.pub, "--from-command", "--", "sh", "-c", producer]
    assert alice.decrypt(ringless(*command, input=b"its input")) == content


@each_format
@pytest.mark.parametrize(("ending", "cause"), [("exit 3", "3"), ("kill -9 $$", "SIGKILL")])
def test_a_producer_that_fails_leaves_nothing_that_passes_for_whole(alice, format, ending, cause):
    Path("backup").write_text("the last good one")
    encrypt = ["encrypt", "-r", alice.pub, "--format", format]
    producer = ["--from-command", "--", "sh", "-c", f"head -c 9M /dev/zero; {ending}"]
    message = refusal(*encrypt, "-o", "backup", "--force", *producer)
    assert "failed" in message and cause in message
    assert everything() == {"backup": b"the last good one"}

    piped = attempt(RINGLESS, *encrypt, *producer)
    assert piped.returncode == 1 and len(piped.stdout) > 8 << 20
    assert "cut short" in refusal("decrypt", "-k", alice.key, "--verify", input=piped.stdout)


def test_mistakes_with_a_producer_are_named(alice):
    encrypt = ["encrypt", "-r", alice.pub]
    assert "cannot run missing" in refusal(*encrypt, "--from-command", "--", "missing")
    assert "--from-command" in refusal(*encrypt, "--", "tar", "-c", "photos", status=2)
    assert "required" in refusal(*encrypt, "--from-command", status=2)
    assert "No space" in refusal(*encrypt, "-o", "/dev/full", "--from-command", "--", "yes")


@each_format
@pytest.mark.parametrize("new_size", [0, 20 << 20])
def test_a_file_that_shrinks_is_a_failure(alice, format, new_size):
    Path("large").write_bytes(bytes(30 << 20))
    command = [RINGLESS, "encrypt", "-r", alice.pub, "--format", format, "large"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, **pipes) as process:
        # It cannot be more than a pipe's worth ahead of this.
        file = process.stdout.read(1 << 20)
        os.truncate("large", new_size)
        file += process.stdout.read()
        assert b"shrank" in process.stderr.read()
    assert process.returncode == 1
    assert "cut short" in refusal("decrypt", "-k", alice.key, "--verify", input=file)


@pytest.mark.parametrize("path", ["/proc/version", "/sys/devices/system/cpu/online"])
def test_a_file_that_misstates_its_size_has_not_shrunk(alice, path):
    assert alice.decrypt(ringless("encrypt", "-r", alice.pub, path)) == Path(path).read_bytes()


@pytest.mark.parametrize(("old", "new"), [(0o600, 0o600), (0o640, 0o640), (0o666, 0o644)])
def test_force_never_widens_a_mode(alice, old, new):
    for name in ["file", "plain"]:
        Path(name).touch()
        Path(name).chmod(old)
    ringless("encrypt", "-r", alice.pub, "-o", "file", "--force", input=b"text", umask=0o022)
    ringless("decrypt", "-k", alice.key, "-o", "plain", "--force", "file")
    assert [os.stat(name).st_mode & 0o777 for name in ["file", "plain"]] == [new, 0o600]
