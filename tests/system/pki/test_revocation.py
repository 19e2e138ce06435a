"""CRLs, beside `openssl verify -crl_check`."""

import ssl
from types import SimpleNamespace

import pytest
from support.certificates import FUTURE, PAST
from support.commands import fails, run
from support.paths import RELEASE, SYSTEM
from verdicts import SIDES, as_side, openssl_accepts, ours, trusting

# Where our verdict is not that of `-crl_check`, and why. docs/certificates.md promises each.
DIFFERENCES = {
    "revoked intermediate": "-crl_check looks only at the leaf",
    "revoked intermediate that is trusted": "-crl_check looks only at the leaf",
    "revoked above the trusted intermediate": "-crl_check looks only at the leaf",
    "trusted as itself": "such a certificate needs no CRL",
}


@pytest.fixture(scope="module")
def made(pki):
    """A root, two CAs in a line under it, and two leaves."""
    root = pki.authority()
    upper = pki.authority(name="Upper", by=root)
    lower = pki.authority(name="Lower", by=upper)
    # It must not hide a fault of revocation, though AWS-LC refuses it wherever no CRL is checked.
    points = "crlDistributionPoints=critical,URI:http://ca.example/crl"
    leaf, other = (pki.make(points, name=name, by=lower) for name in ("leaf", "other"))
    forger = pki.authority(name="Lower")
    return SimpleNamespace(
        root=root, upper=upper, lower=lower, leaf=leaf, other=other, forger=forger
    )


def join(pki, identities, *more):
    return pki.join(*(it.cert.read_bytes() for it in identities), *more)


# What is trusted; each CRL's issuer and what it lists, perhaps with its dates; and the state.
CASES = {
    "not listed": ("root", [("lower", "other")], "verified"),
    "empty": ("root", [("lower", "")], "verified"),
    "one for each CA": ("root", [("root", ""), ("upper", ""), ("lower", "other")], "verified"),
    "listed": ("root", [("lower", "other leaf")], "revoked"),
    "listed in a stale one": ("root", [("lower", "leaf", PAST)], "revoked"),
    "missing": ("root", [("root", "")], "crl_missing"),
    "forged": ("root", [("forger", "")], "crl_missing"),
    "from the future": ("root", [("lower", "", FUTURE)], "crl_missing"),
    "stale": ("root", [("lower", "", PAST)], "crl_stale"),
    "stale beside current": ("root", [("lower", "", PAST), ("lower", "")], "verified"),
    "revoked intermediate": ("root", [("lower", ""), ("root", "upper")], "revoked"),
    "revoked intermediate that is trusted": (
        "root lower",
        [("lower", ""), ("upper", "lower")],
        "revoked",
    ),
    "revoked above the trusted intermediate": (
        "root upper lower",
        [("lower", ""), ("root", "upper")],
        "revoked",
    ),
    "trusted as itself": ("leaf", [("root", "")], "verified"),
    "trusted as itself, and listed": ("leaf", [("lower", "leaf")], "revoked"),
}


@pytest.mark.parametrize("name", CASES)
def test_a_crl_is_enforced_from_either_file(name, pki, made):
    trusted, lists, state = CASES[name]

    def named(names):
        return [getattr(made, it) for it in names.split()]

    crls = [
        pki.crl(*named(by), *named(listed), dates=dates[0] if dates else None)
        for by, listed, *dates in lists
    ]
    chain, ca = join(pki, named("leaf lower upper")), join(pki, named(trusted))
    both = join(pki, named(trusted), *(it.read_bytes() for it in crls))
    for side in SIDES:
        assert ours(chain, f"ca={ca}", *as_side(side)) == "verified"
        assert ours(chain, f"ca={ca}", *(f"crl={it}" for it in crls), *as_side(side)) == state
        assert ours(chain, f"ca={both}", *as_side(side)) == state
        accepted = openssl_accepts(chain, side, *trusting(ca), "-CRLfile", both, "-crl_check")
        assert (accepted != (state == "verified")) == (name in DIFFERENCES)


def test_no_way_of_saving_or_joining_loses_a_crl(pki, made):
    crl, chain = pki.crl(made.lower, made.leaf), made.leaf.cert
    texts = [made.lower.cert.read_text(), crl.read_text()]
    crl_der = run(SYSTEM.command, "crl", "-in", crl, "-outform", "DER", text=False)
    forms = [
        [ssl.PEM_cert_to_DER_cert(texts[0]), crl_der],
        [text.rstrip().encode("utf-8-sig") for text in texts],
        [text.replace("\n", "\r\n").encode("utf-16") for text in texts],
    ]
    for ca, _ in forms:
        for _, saved in forms:
            assert ours(chain, f"ca={pki.join(ca)}", f"crl={pki.join(saved)}") == "revoked"
            for order in [(ca, saved), (saved, ca)]:
                assert ours(chain, f"ca={pki.join(*order)}") == "revoked"
            cut = pki.join(ca, saved[: len(saved) // 2])
            assert "Damaged" in fails(RELEASE / "examples/verify", chain, f"ca={cut}")
