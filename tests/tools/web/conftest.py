import socket

import pytest
import trio

from tests.support.site import Site


class Resolver(trio.abc.HostnameResolver):
    """Knows only names under .test, which all lead to loopback. It never asks the network."""

    def __init__(self):
        self.asked = []

    async def getaddrinfo(self, host, port, family=0, type=0, proto=0, flags=0):
        self.asked.append(host.decode())
        if not host.endswith(b".test"):
            raise socket.gaierror(socket.EAI_NONAME, "unknown")
        return [(socket.AF_INET, socket.SOCK_STREAM, 6, "", ("127.0.0.1", port or 0))]

    async def getnameinfo(self, sockaddr, flags):
        raise NotImplementedError


@pytest.fixture
async def resolver():
    trio.socket.set_custom_hostname_resolver(injected := Resolver())
    return injected


@pytest.fixture
def site():
    with Site() as server:
        yield server


@pytest.fixture
async def chat(chat, resolver):
    """pytest-trio starts only the fixtures that a test takes, so `autouse` would not do."""
    return chat
