import trio

from magent.acp.serving import serve_connection
from magent.acp.transport import outbox
from tests.support.waiting import until


class FrozenClient:
    """Opens a session and prompts, and never reads."""

    def __init__(self, runtime, project):
        self.runtime, self.project = runtime, project

    async def messages(self):
        yield f'{{"id": 1, "method": "session/new", "params": {{"cwd": "{self.project}"}}}}'
        (self.session,) = await until(lambda: self.runtime.sessions)
        await trio.sleep(0.1)
        prompt = f'"sessionId": "{self.session}", "prompt": [{{"type": "text", "text": "Talk."}}]'
        yield f'{{"id": 2, "method": "session/prompt", "params": {{{prompt}}}}}'
        await trio.sleep_forever()

    async def send(self, messages):
        await trio.sleep_forever()


async def test_a_client_that_stops_reading_is_dropped_and_its_turn_finishes(
    runtime, model, project, monkeypatch
):
    monkeypatch.setattr(outbox, "MAX_BACKLOG", 100_000)
    model.will("word " * 100_000)
    client = FrozenClient(runtime, project)
    await serve_connection(runtime, client)
    await until(lambda: not runtime.sessions)
    assert [turn.status for turn in runtime.store.turns(client.session)] == ["completed"]
