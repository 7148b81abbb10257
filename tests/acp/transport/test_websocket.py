import fcntl
import json
import socket
import sys
import termios

import pytest
import trio
from trio_websocket import ConnectionRejected, open_websocket_url, wrap_client_stream

from magent.acp.transport.websocket import PATH, serve_websocket


async def test_a_connection_needs_the_token_and_no_origin(client, home, project):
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


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux lets a server choose this")
async def test_a_message_that_gets_no_answer_is_acknowledged_at_once(nursery):
    """Or Emacs, which leaves Nagle's algorithm on, would hold back its next."""
    tell, unacknowledged = trio.open_memory_channel(1)

    async def serve(transport):
        async for message in transport.messages():
            if message == "ask":
                await transport.send([b"answer"])
            else:
                await tell.send(fcntl.ioctl(stream.socket.fileno(), termios.TIOCOUTQ, bytes(4)))

    listener = socket.create_server(("127.0.0.1", 0))
    nursery.start_soon(serve_websocket, listener, "t", serve)
    async with await trio.open_tcp_stream(*listener.getsockname()) as stream:
        token = [(b"authorization", b"Bearer t")]
        client = await wrap_client_stream(nursery, stream, "here", PATH, extra_headers=token)
        for _ in range(3):  # Linux begins to wait once it has seen answers follow
            await client.send_message("ask")
            await client.get_message()
        await client.send_message("tell")
        assert await unacknowledged.receive() == bytes(4)
