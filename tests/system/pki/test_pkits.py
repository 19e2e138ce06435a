"""NIST's PKITS: our verdict on each path is OpenSSL's, but for those listed."""

import base64
import os
import re
from pathlib import Path

import pytest
from verdicts import SIDES, as_side, openssl_accepts, ours, trusting

# The suite expires at the end of 2030.
TIME = 1_700_000_000
ROOT = "TrustAnchorRootCertificate.crt"
SUBJECT_KEY_ID = re.compile(rb"\x55\x1d\x0e\x04\x16\x04\x14(.{20})", re.DOTALL)

# With CRLs, we refuse these and `-crl_check` accepts them. Nothing else differs.
STRICTER_WITH_CRLS = {
    # An intermediate is revoked, and -crl_check looks only at the leaf.
    "InvalidRevokedCATest2": "revoked",
    # OpenSSL takes a delta CRL for a whole one, or passes over it. To us it is never a current CRL,
    # but any entry in it revokes: even one that lifts a hold, as in the two valid paths.
    "InvaliddeltaCRLIndicatorNoBaseTest1": "crl_missing",
    "InvaliddeltaCRLTest3": "revoked",
    "InvaliddeltaCRLTest10": "crl_stale",
    "ValiddeltaCRLTest5": "revoked",
    "ValiddeltaCRLTest7": "revoked",
    # AWS-LC has no nameRelativeToCRLIssuer, which RFC 5280 discourages.
    "ValiddistributionPointTest4": "crl_missing",
    "ValiddistributionPointTest5": "crl_missing",
    "ValiddistributionPointTest7": "crl_missing",
}


def pem(label, files):
    blocks = [base64.encodebytes(file.read_bytes()).decode() for file in files]
    return "".join(f"-----BEGIN {label}-----\n{it}-----END {label}-----\n" for it in blocks)


def issuers_first(leaf, cas):
    """All the CAs, led by those whose key IDs chain from the leaf: we read only the first 16."""
    above = [leaf.read_bytes()]
    for der in above:
        above += [it for it, key_id in cas.values() if key_id in der and it not in above]
    return sorted(cas, key=lambda file: cas[file][0] not in above)


def verdicts(folder, side, with_crls):
    """Each leaf's name, our state, and whether OpenSSL accepts it. Every CA is sent with each."""
    suite = Path(os.environ["RINGLESS_VECTORS"]) / "pkits"
    files = sorted((suite / "certs").iterdir())
    root, crls, chain = (folder / name for name in ("root", "crls", "chain"))
    root.write_text(pem("CERTIFICATE", [suite / "certs" / ROOT]))
    crls.write_text(pem("X509 CRL", sorted((suite / "crls").iterdir())))
    ders = {it: it.read_bytes() for it in files if not it.name.endswith(("EE.crt", ROOT))}
    cas = {file: (der, SUBJECT_KEY_ID.search(der)[1]) for file, der in ders.items()}
    arguments = [f"ca={root}", f"at={TIME}", *as_side(side)]
    options = [*trusting(root), "-attime", TIME]
    if with_crls:
        arguments.append(f"crl={crls}")
        options += ["-CRLfile", crls, "-crl_check"]
    for leaf in files:
        if leaf.name.startswith(("Valid", "Invalid")):
            chain.write_text(pem("CERTIFICATE", [leaf, *issuers_first(leaf, cas)]))
            name = leaf.stem.removesuffix("EE")
            yield name, ours(chain, *arguments), openssl_accepts(chain, side, *options)


@pytest.mark.parametrize("side", SIDES)
@pytest.mark.parametrize("with_crls", [False, True])
def test_pkits(side, with_crls, tmp_path):
    results = list(verdicts(tmp_path, side, with_crls))
    assert len(results) == 203
    assert sum(accepted for _, _, accepted in results) > 50
    differences = {name: state for name, state, it in results if (state == "verified") != it}
    assert differences == (STRICTER_WITH_CRLS if with_crls else {})
