"""The list of sessions, as a client that watches it has it."""

from tests.support.waiting import until


class Watched:
    def __init__(self, client):
        self._client, self._start = client, len(client.received)

    @property
    def updates(self):
        received = self._client.received[self._start :]
        return [m["params"] for m in received if m.get("method") == "_magent/board/changed"]

    @property
    def rows(self):
        rows = {}
        for update in self.updates:
            kept = {} if update["is_whole"] else rows
            rows = {id: row for id, row in kept.items() if id not in update["gone"]}
            rows |= {row["session"]: row for row in update["rows"]}
        return rows

    async def until(self, id, **fields):
        """The row, once it has these fields."""

        def fitting():
            row = self.rows.get(id, {})
            return all(row.get(name) == value for name, value in fields.items()) and row

        return await until(fitting)


async def watch(client, recent=0):
    board = Watched(client)
    await client.call("_magent/board/watch", recent=recent)
    await until(lambda: any(update["is_whole"] for update in board.updates))
    return board
