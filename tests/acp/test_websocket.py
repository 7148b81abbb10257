import json

import pytest
from trio_websocket import ConnectionRejected, open_websocket_url


async def test_p6_a_connection_needs_the_token_and_no_origin(client, home, project):
    server = json.loads((home / "server.json").read_text())
    assert (home / "server.json").stat().st_mode & 0o777 == 0o600
    assert home.stat().st_mode & 0o777 == 0o700
    token = (b"authorization", f"Bearer {server['token']}".encode())
    for headers, status in [
        ([], 401),
        ([(b"authorization", b"Bearer guess")], 401),
        ([token, (b"origin", b"http://localhost")], 403),
    ]:
        with pytest.raises(ConnectionRejected) as refusal:
            async with open_websocket_url(server["url"], extra_headers=headers):
                pass
        assert refusal.value.status_code == status
    assert await client.new_session(project)
