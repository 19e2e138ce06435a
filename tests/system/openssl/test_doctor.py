"""`ringless doctor` names each trap in a configuration that was written by hand."""

import pytest
from servers import RINGLESS
from tools import MODULE, NEWER, SYSTEM, attempt, fails, provider_config, run

GROUP = "x25519_frodo640aes"
SOUND = f"Groups = {GROUP}"
TRAPS = {
    "not loaded": ("ringless = frodo\n", "", "does not load the provider"),
    "wrong path": (MODULE.name, "gone.so", "there is no module"),
    "not activated": (".so\nactivate = 1", ".so", "add `activate = 1` to [frodo]"),
    "no default": ("default = default_section\n", "", "list `default` among"),
    "no groups": (SOUND, "MinProtocol = None", "adds nothing to the list"),
    "mistyped": (GROUP, "x25519_frodo604aes", f"the nearest of ours is {GROUP}"),
    "not first": (GROUP, f"X25519:{GROUP}", f"put {GROUP} first"),
    "no TLS 1.3": (SOUND, f"{SOUND}\nMaxProtocol = TLSv1.2", "TLS 1.3 is turned off"),
    "too weak": (SOUND, f"{SOUND}\nCipherString = DEFAULT@SECLEVEL=4", "level 4 needs 192 bits"),
    "not a configuration": ("[tls]", "[tls", "missing close square bracket"),
}


def doctor(openssl):
    return [RINGLESS, "doctor", "--program", openssl.command]


def facts(report):
    return {line[:18].strip(): line[18:] for line in report.partition("\n\n")[0].splitlines()}


def test_names_the_group_and_the_provider(openssl, tmp_path):
    config = provider_config(tmp_path / "sound.cnf", tls=SOUND)
    config.write_text(config.read_text().replace("ringless = ", "renamed = "))
    report = facts(run(*doctor(openssl), OPENSSL_CONF=config))
    assert report.pop("Library").startswith(f"OpenSSL {openssl.version}.")
    assert report == {
        "Configuration": str(config),
        "Group": GROUP,
        "Provider": "renamed",
        "Classical curves": "refused",
        "TLS 1.2": "accepted",
    }


@pytest.mark.parametrize("trap", TRAPS)
def test_names_the_trap(openssl, trap, tmp_path):
    old, new, advice = TRAPS[trap]
    config = provider_config(tmp_path / "trap.cnf", tls=SOUND)
    config.write_text(config.read_text().replace(old, new))
    assert advice in fails(*doctor(openssl), OPENSSL_CONF=config)


def test_a_missing_file(tmp_path):
    assert "ignore in silence" in fails(RINGLESS, "doctor", OPENSSL_CONF=tmp_path / "none.cnf")


def test_the_syntax_of_a_newer_version(tmp_path):
    config = provider_config(tmp_path / "newer.cnf", tls=f"Groups = *{GROUP}/DEFAULT")
    assert "cannot read `*`" in fails(*doctor(SYSTEM), OPENSSL_CONF=config)
    assert "X25519" not in run(*doctor(NEWER[0]), OPENSSL_CONF=config)


def test_notes_what_other_clients_get(openssl, tmp_path):
    config = provider_config(tmp_path / "mixed.cnf", tls=f"{SOUND}:X25519")
    report = run(*doctor(openssl), OPENSSL_CONF=config)
    assert "lists X25519 first gets X25519" in report
    assert ("lost X25519MLKEM768" in report) == (openssl != SYSTEM)


def test_another_provider_of_the_same_names(openssl, tmp_path):
    """The other is this module with its name changed throughout."""
    other = tmp_path / "other.so"
    other.write_bytes(MODULE.read_bytes().replace(b"ringless", b"impostor"))
    config = provider_config(tmp_path / "both.cnf", tls=SOUND)
    both = config.read_text().replace("ringless = ", "impostor = other\nringless = ")
    both += f"[other]\nmodule = {other}\nactivate = 1\n[init]\nalg_section = choice\n[choice]\n"
    config.write_text(both + "default_properties = ?provider=impostor")
    assert "`impostor` has groups of the same names" in fails(*doctor(openssl), OPENSSL_CONF=config)
    assert "`impostor`" in fails(RINGLESS, "exec", openssl.command, "version", OPENSSL_CONF=config)
    config.write_text(both + "default_properties = ?provider=ringless")
    assert facts(run(*doctor(openssl), OPENSSL_CONF=config))["Provider"] == "ringless"


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("code_point_newhope = 29", "not a number from 512 to 65535"),
        ("code_point_newhope = 0xFE25", "both have the code point 0xfe25"),
        ("refuse_tls12 = perhaps", "not yes or no"),
    ],
)
def test_a_bad_setting_stops_tls(openssl, setting, cause, tmp_path):
    config = provider_config(tmp_path / "bad.cnf", settings=setting, tls=SOUND)
    result = attempt(*doctor(openssl), OPENSSL_CONF=config)
    assert result.returncode == 1 and cause in result.stderr
