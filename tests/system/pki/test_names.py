"""Which names a valid certificate proves. `openssl verify` accepts all of these chains."""

import pytest
from verdicts import openssl_accepts, ours, trusting

TEAM = "permitted;DNS:team.example,permitted;URI:team.example,permitted;email:team.example"
TEN = "permitted;IP:10.0.0.0/255.0.0.0"
REPORTS = "spiffe://company/reports"
OK, NO = "verified", "not_allowed"


@pytest.mark.parametrize(
    ("constraints", "subject", "names", "question", "state"),
    [
        # No name escapes a constraint by the field that carries it.
        (TEAM, REPORTS.replace("/", "\\/"), None, f"name={REPORTS}", NO),
        (TEAM, REPORTS.replace("/", "\\/"), None, "under=spiffe://company", NO),
        (TEAM, "ann@example.com", None, "name=ann@example.com", NO),
        (TEAM, "billing", None, "name=billing", NO),
        (TEAM, "localhost", None, "server=localhost", "constrained"),
        (TEAM, "localhost", "URI:spiffe://team.example/a", "server=localhost", "constrained"),
        (TEN, "192.0.2.7", None, "name=192.0.2.7", NO),
        (TEN, "192.0.2.7", None, "server=192.0.2.7", "constrained"),
        (TEN, "x", "DNS:192.0.2.7", "name=192.0.2.7", NO),
        (TEN, "x", "DNS:192.0.2.7", "server=192.0.2.7", "wrong_name"),
        ("permitted;DNS:team.example", "x", "URI:hr.example.com", "name=hr.example.com", NO),
        ("excluded;DNS:localhost", "localhost", None, "server=localhost", "constrained"),
        # Inside the constraints, each kind counts.
        (TEAM, "x", "URI:spiffe://team.example/a/b", "under=spiffe://team.example/a/", OK),
        (TEAM, "x", "email:ann@team.example", "name=ann@team.example", OK),
        (TEAM, "db.team.example", None, "under=team.example", OK),
        (TEAM, "Ann Smith", None, "name=Ann Smith", OK),
        (TEN, "10.1.2.3", None, "server=10.1.2.3", OK),
        ("permitted;DNS:localhost", "localhost", None, "server=localhost", OK),
        # The CN is the last one.
        (None, "localhost/CN=other.example", None, "server=localhost", "wrong_name"),
        (None, "localhost/CN=other.example", None, "server=other.example", OK),
        (None, "Users/CN=alice", None, "name=Users", NO),
        (None, "Users/CN=alice", None, "name=alice", OK),
        # It counts for a client that has no SAN, and for a server that has none for a host.
        (None, "alice", "URI:spiffe://acme/a", "name=alice", NO),
        (None, "db.test", "URI:spiffe://acme/a", "server=db.test", OK),
        (None, "db.test", "IP:192.0.2.7", "server=db.test", "wrong_name"),
        (None, "192.0.2.7", "DNS:db.test", "server=192.0.2.7", "wrong_name"),
        # A wildcard stands for one label of a server's name, and for nothing in a client's.
        (None, "x", "DNS:*.example.com", "server=DB.example.com.", OK),
        (None, "*.example.com", None, "server=db.example.com", OK),
        (None, "x", "DNS:*.example.com", "server=a.db.example.com", "wrong_name"),
        (None, "x", "DNS:*.example.com", "server=example.com", "wrong_name"),
        (None, "x", "DNS:d*.example.com", "server=db.example.com", "wrong_name"),
        (None, "x", "DNS:*.example.com", "name=db.example.com", NO),
        (None, "x", "DNS:_db.example.com,IP:::1", "server=_db.example.com", OK),
        (None, "x", "DNS:_db.example.com,IP:::1", "server=::1", OK),
    ],
)
def test_a_name(constraints, subject, names, question, state, pki, root):
    limits = [f"nameConstraints=critical,{constraints}"] if constraints else []
    team = pki.authority(*limits, name="Team", by=root)
    leaf = pki.make(*([f"subjectAltName={names}"] if names else []), name=subject, by=team)
    chain = pki.join(leaf.cert.read_bytes(), team.cert.read_bytes())
    assert openssl_accepts(chain, "client", *trusting(root.cert))
    assert ours(chain, f"ca={root.cert}", question) == state
