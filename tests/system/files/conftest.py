import functools

import pytest
from programs import HYBRID, Person, ringless
from support.folders import isolated


@pytest.fixture(scope="session", autouse=True)
def own_environment():
    with isolated():
        yield


@pytest.fixture(autouse=True)
def own_directory(tmp_path, monkeypatch):
    """Each test runs in an empty directory, which is also where the spool goes."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    yield
    # Some files are large, and pytest would keep them.
    for path in tmp_path.glob("large*"):
        path.unlink()


@pytest.fixture(scope="session")
def person(tmp_path_factory):
    """Gives the key pair that has this name and algorithm."""

    @functools.cache
    def make(name, algorithm=HYBRID, *options):
        directory = tmp_path_factory.mktemp(name)
        made = Person(directory / f"{name}.key", directory / f"{name}.pub")
        ringless("keygen", "-a", algorithm, "--out", made.key, "--pub", made.pub, *options)
        return made

    return make


@pytest.fixture(scope="session")
def alice(person):
    return person("alice")


@pytest.fixture(scope="session")
def bob(person):
    return person("bob")
