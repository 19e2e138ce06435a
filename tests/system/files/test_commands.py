"""`encrypt`, `decrypt` and `inspect`, as people use them."""

import io
import json
import os
import pty
import select
import subprocess
from pathlib import Path

import pytest
import stream_reader
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from programs import FORMATS, HYBRID, PLAIN, attempt, refusal, ringless, run
from support.paths import RINGLESS

# Several pieces, and more than the spool keeps in memory.
DATA = os.urandom(3_000_000)


def shell(script):
    return attempt("bash", "-o", "pipefail", "-c", script.replace("ringless", str(RINGLESS)))


@pytest.mark.parametrize("size", [0, 1, len(DATA), 40_000_000])
@pytest.mark.parametrize("name", ["large.cms", "large.enc"])
def test_files_round_trip_and_only_their_owner_reads_the_plaintext(alice, name, size):
    data = (DATA * 14)[:size]
    Path("large").write_bytes(data)
    ringless("encrypt", "-r", alice.pub, "--out", name, "large", umask=0o022)
    ringless("decrypt", "-k", alice.key, "--out", "large.out", name, umask=0)
    assert Path("large.out").read_bytes() == data
    modes = {path.name: path.stat().st_mode & 0o777 for path in Path().glob("*.*")}
    assert modes == {name: 0o644, "large.out": 0o600}


@pytest.mark.parametrize("format", FORMATS)
def test_pipes_round_trip_and_leave_nothing(alice, format):
    assert alice.decrypt(alice.encrypt(DATA, format)) == DATA
    assert os.listdir() == []


def test_any_recipient_decrypts_and_the_right_key_is_found(alice, bob, person):
    file = ringless("encrypt", "-r", alice.pub, "-r", bob.certificate(), input=b"text")
    assert alice.decrypt(file) == bob.decrypt(file) == b"text"
    assert person("carol", PLAIN).decrypt(file, "-k", person("dave").key, "-k", bob.key) == b"text"


def test_a_wrong_key_is_told_whose_file_it_is(alice, bob):
    message = refusal("decrypt", "-k", bob.key, input=alice.encrypt(b"text"))
    assert "wrong key" in message and f"{HYBRID}, key identifier {identifier(alice)}" in message


def test_keys_with_passphrases(person, alice):
    for name in ["one", "two"]:
        Path(name).write_text(f"{name} horse battery\n")
    one, two = (person(name, HYBRID, "--passphrase-file", name) for name in ["one", "two"])
    file = two.encrypt(b"text")
    assert two.decrypt(file, "--passphrase-file", "two") == b"text"
    assert "--passphrase-file" in refusal("decrypt", "-k", two.key, input=file)
    assert "passphrase" in refusal("decrypt", "-k", two.key, "--passphrase-file", "one", input=file)
    # The first key has another passphrase; and a key after the right one is never opened.
    assert one.decrypt(file, "-k", two.key, "--passphrase-file", "two") == b"text"
    result = attempt(RINGLESS, "decrypt", "-k", alice.key, "-k", one.key, input=alice.encrypt(b"x"))
    assert (result.stdout, result.stderr) == (b"x", b"")


def test_a_key_is_rotated_through_a_pipe_and_a_failure_keeps_the_backup(alice, bob):
    Path("backup").write_bytes(alice.encrypt(DATA))
    rotate = (
        f"ringless decrypt -k {alice.key} backup | ringless encrypt -r {bob.pub} --force -o backup"
    )
    assert shell(rotate).returncode == 0
    rotated = Path("backup").read_bytes()
    assert bob.decrypt(rotated) == DATA

    again = shell(rotate)
    assert again.returncode == 1 and b"standard input is empty" in again.stderr
    assert Path("backup").read_bytes() == rotated and os.listdir() == ["backup"]


def test_a_nonce_of_16_bytes(alice):
    """Our own message, with its content encrypted again by another library."""
    source = io.BytesIO(alice.encrypt(b"text", "cms"))
    start, (head, recipients) = source.read(22), stream_reader.read_field(source)

    def decapsulate(ciphertext):
        return bytes.fromhex(ringless("decaps", alice.key, "-", input=ciphertext).decode())

    key, nonce = stream_reader.unwrap(recipients, decapsulate), os.urandom(16)
    sealed = AESGCM(key).encrypt(nonce, b"text", None)
    fields = f"""
        3080 0609 2a864886f70d010701
        3022 0609 60864801650304012e 3015 0410 {nonce.hex()} 020110
        8004 {sealed[:4].hex()} 0000 0410 {sealed[4:].hex()} 0000 0000 0000
    """
    Path("file").write_bytes(start + head + recipients + bytes.fromhex(fields))
    assert ringless("decrypt", "-k", alice.key, "file") == b"text"


def test_an_empty_pipe_gives_no_output(alice):
    assert "is empty" in refusal("encrypt", "-r", alice.pub)


@pytest.mark.parametrize("algorithm", ["eFrodoKEM-976-AES", "eFrodoKEM-976-AES+P-384"])
def test_efrodokem_is_no_recipient(person, alice, algorithm):
    unfit = person("erin", algorithm).pub
    message = refusal("encrypt", "-r", alice.pub, "-r", unfit, input=b"text")
    assert str(unfit) in message and "limited number of uses" in message


@pytest.mark.parametrize(
    ("other", "warning"),
    [
        (HYBRID, None),
        (PLAIN, f"{PLAIN} has no curve"),
        ("FrodoKEM-640-AES+X25519", "FrodoKEM-640-AES+X25519 has 128-bit security"),
    ],
)
def test_encrypt_and_inspect_name_the_weakest_recipient(alice, person, other, warning):
    recipients = ["-r", alice.pub, "-r", person("carol", other).pub]
    result = attempt(RINGLESS, "encrypt", *recipients, input=b"text")
    for text in [result.stderr.decode(), ringless("inspect", "-", input=result.stdout).decode()]:
        assert warning in text if warning else "weakest" not in text


def identifier(person):
    return json.loads(ringless("inspect", "--json", person.pub))["key_identifier"]


def test_inspect_lists_the_recipients_of_a_large_file(alice, bob):
    ringless("encrypt", "-r", alice.pub, "-r", bob.certificate(), "-o", "file", input=DATA)
    text = ringless("inspect", "file").decode()
    assert f"{HYBRID}, key identifier {identifier(alice)}" in text and "from CN=bob" in text
    report = json.loads(ringless("inspect", "--json", "file"))
    by_key, by_certificate = sorted(report["recipients"], key=len)
    assert by_key == {"algorithm": HYBRID, "key_identifier": identifier(alice)}
    assert by_certificate["issuer"] == "CN=bob"
    assert (report["cipher"], report["authenticated"]) == ("AES-256-GCM", True)


def test_recipients_may_fill_more_than_a_key_files_limit_but_not_pass_their_own(alice):
    file = ringless("encrypt", *["-r", alice.pub] * 256, input=b"text")
    assert len(json.loads(ringless("inspect", "--json", "-", input=file))["recipients"]) == 256
    assert "limit of 256" in refusal("encrypt", *["-r", alice.pub] * 257, input=b"text")


def test_a_file_past_the_limit_of_cms_is_refused_before_it_is_read(alice):
    with open("large", "wb") as sparse:
        sparse.truncate(2**36 - 31)
    assert "64 GiB" in refusal("encrypt", "-r", alice.pub, "--format", "cms", "large")


def test_no_output_destroys_an_input(alice):
    file = alice.encrypt(b"text")
    Path("file").write_bytes(file)
    Path("key").write_bytes(alice.key.read_bytes())
    assert "--force" in refusal("decrypt", "-k", "key", "-o", "file", input=file)
    for output in ["file", "key"]:
        assert "input" in refusal("decrypt", "-k", "key", "--force", "-o", output, "file", status=2)
    with open("file", "ab") as same:
        assert "input" in refusal("encrypt", "-r", alice.pub, "file", stdout=same, status=2)
    assert (Path("file").read_bytes(), Path("key").read_bytes()) == (file, alice.key.read_bytes())


def test_mistaken_arguments_are_named(alice):
    message = refusal("encrypt", "-r", alice.key, input=b"text")
    assert "private key" in message and "ringless pubkey" in message
    assert "public key" in refusal("decrypt", "-k", alice.pub, input=alice.encrypt(b"text"))
    assert "not an encrypted" in refusal("decrypt", "-k", alice.key, alice.pub)
    assert "cannot read missing" in refusal("encrypt", "-r", alice.pub, "missing")
    message = refusal("encrypt", "-r", alice.pub, ".")
    assert "is a directory" in message and "tar -c" in message
    assert "only one" in refusal("decrypt", "-k", "-", status=2)
    Path("raw").write_bytes(ringless("pubkey", "--format", "raw", alice.pub))
    assert "ringless pubkey" in refusal("encrypt", "-r", "raw", input=b"text")
    assert "ringless convert" in refusal("decrypt", "-k", "raw", input=alice.encrypt(b"text"))


@pytest.fixture
def terminal():
    ours, theirs = pty.openpty()
    yield ours, theirs
    os.close(ours)
    os.close(theirs)


def test_ciphertext_is_not_written_to_a_terminal(alice, terminal):
    ours, theirs = terminal
    assert "terminal" in refusal("encrypt", "-r", alice.pub, input=b"text", stdout=theirs, status=2)
    assert select.select([ours], [], [], 0)[0] == []


def test_long_work_shows_progress_on_a_terminal(alice, terminal):
    ours, theirs = terminal
    command, shown = [RINGLESS, "encrypt", "-r", alice.pub, "-o", "file"], b""
    environment = os.environ | {"TERM": "xterm"}
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stderr=theirs, env=environment
    ) as process:
        for _ in range(6000):
            os.write(process.stdin.fileno(), b"slowly")
            if select.select([ours], [], [], 0.01)[0]:
                shown += os.read(ours, 4096)
            if b"Encrypting" in shown:
                break
    assert b"Encrypting" in shown and process.returncode == 0


@pytest.mark.parametrize("command", ["encrypt", "decrypt", "rekey"])
def test_the_examples_in_the_help_run(person, command):
    for name in ["alice", "bob", "old", "new"]:
        for path in vars(person(name)).values():
            Path(path.name).symlink_to(path)
    Path("photos").mkdir()
    Path("team").mkdir()
    Path("team/new.pub").symlink_to(person("new").pub)
    if command == "encrypt":
        Path("report.pdf").write_text("report")
    else:
        ringless("encrypt", "-r", "alice.pub", "-r", "old.pub", "-o", "report.cms", input=b"report")
        ringless("encrypt", "-r", "old.pub", "-o", "photos.enc", input=run("tar", "-c", "photos"))
    text = ringless(command, "--help").decode().partition("Examples:")[2]
    examples = [line for line in text.splitlines() if line.startswith("    ")]
    assert examples
    for example in examples:
        assert shell(example).returncode == 0, example
