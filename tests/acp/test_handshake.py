import pytest

from tests.support.acp import AcpError


async def test_a_client_can_authenticate_once_there_is_a_model(client, home):
    (way,) = (await client.call("initialize", protocolVersion=1))["authMethods"]
    assert await client.call("authenticate", methodId=way["id"]) == {}
    (home / "config.toml").unlink()
    with pytest.raises(AcpError, match="export ANTHROPIC_API_KEY"):
        await client.call("authenticate", methodId=way["id"])
