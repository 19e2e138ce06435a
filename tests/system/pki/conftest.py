import pytest
from support.certificates import Pki
from support.folders import isolated


@pytest.fixture(scope="session", autouse=True)
def own_environment():
    with isolated():
        yield


@pytest.fixture(scope="session")
def pki(tmp_path_factory):
    return Pki(tmp_path_factory.mktemp("pki"))


@pytest.fixture(scope="session")
def root(pki):
    return pki.authority()
