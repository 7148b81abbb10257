"""Proxies and certificate authorities, set as httpx documents."""

import contextlib
import shutil
import ssl
import subprocess

import pytest

from tests.support.cli import magent
from tests.support.model import Model
from tests.support.wires import provider


@pytest.fixture(autouse=True)
def no_outer_proxy(monkeypatch):
    for name in ("http_proxy", "https_proxy", "all_proxy", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)


@pytest.fixture
def other():
    """A second model server, which a test may change."""
    with contextlib.closing(Model()) as server:
        yield server


def test_a_proxy_is_used(home, model, other, project, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", other.url.removesuffix("/v1"))
    assert magent("run", "Hi.", cwd=project).stdout == "Done.\n"
    assert (other.paths, model.paths) == ([f"{model.url}/chat/completions"], [])


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl")
def test_a_custom_authority_is_trusted_only_when_named(configure, other, project, monkeypatch):
    key, certificate = project / "key.pem", project / "certificate.pem"
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes"
    names = ["-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"]
    files = ["-keyout", key, "-out", certificate]
    subprocess.run([*command.split(), *names, *files], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    other._server.socket = context.wrap_socket(other._server.socket, server_side=True)
    configure(provider("openai-chat", other.url.replace("http:", "https:"), "private"))
    refused = magent("run", "--model", "private/a", "Hi.", cwd=project)
    assert "SSL_CERT_FILE" in refused.stderr and not other.requests
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    assert magent("run", "--model", "private/a", "Hi.", cwd=project).stdout == "Done.\n"


@pytest.mark.parametrize(
    ("variable", "value", "words"),
    [
        ("SSL_CERT_FILE", "missing.pem", "SSL_CERT_FILE names"),
        ("ALL_PROXY", "ftp://user:hunter2@127.0.0.1", "is not valid"),
        ("UNRELATED", "", "does not speak TLS"),
    ],
)
def test_a_bad_set_up_fails_at_once_and_is_named(
    model, configure, project, monkeypatch, variable, value, words
):
    configure(provider("openai-chat", model.url.replace("http:", "https:"), "plain"))
    monkeypatch.setenv(variable, value)
    said = magent("run", "--model", "plain/a", "Hi.", cwd=project).stderr
    assert words in said and "hunter2" not in said and "Trying again" not in said
