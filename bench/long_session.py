"""What 300 rounds of reads, edits and test runs cost, against sending everything for ever.

Both sessions go through the real daemon. Prices are the desk's, with a token for four bytes.
"""

import hashlib
import itertools
import json
import operator

import trio

from bench.harness import print_table, scratch
from tests.support.daemon import Daemon
from tests.support.model import Reply, call

TURNS, ROUNDS_A_TURN, FILES = 10, 30, 40
CENTS_A_BYTE = {"new": 3.75 / 4e4, "cached": 0.30 / 4e4}
SETTINGS = 'generate_titles = false\npermissions.bash = "allow"\n'


def source(name, edits):
    lines = (
        f"{name}_{n} = compute({n}, scale={1 + (n > edits)})  # a line\n" for n in range(1, 121)
    )
    return "".join(lines)


class Worker:
    """Plays the model, and keeps the bill. The last reply of each turn reports it."""

    def __init__(self):
        self.round, self.last = 0, []
        self.bill = {"new": 0, "cached": 0, "breaks": 0}

    def __call__(self, body):
        pieces = [json.dumps(piece) for piece in (body["tools"], *body["messages"])]
        kept = sum(itertools.takewhile(bool, map(operator.eq, self.last, pieces)))
        self.bill["cached"] += sum(map(len, pieces[:kept]))
        self.bill["new"] += sum(map(len, pieces[kept:]))
        self.bill["breaks"] += kept < len(self.last)
        self.last, reply = pieces, self._reply(self.round)
        self.round += 1
        reply.usage = {"prompt_tokens": sum(map(len, pieces)) // 4, "completion_tokens": 30}
        return reply

    def _reply(self, round):
        if round % ROUNDS_A_TURN == ROUNDS_A_TURN - 1:
            return Reply(json.dumps(self.bill))
        edits, file = divmod(round // 3, FILES)
        if round % 3 == 0:
            return call("read_file", path=f"m{file}.py", source="disk")
        if round % 3 == 2:
            return call("bash", command=f"seq -f 'tests/test_{round}.py::test_%g PASSED' 100")
        return call(
            "edit_file",
            path=f"m{file}.py",
            old_text=f"({edits + 1}, scale=2)",
            new_text=f"({edits + 1}, scale=1)",
            expected_revision=hashlib.sha256(source(f"m{file}", edits).encode()).hexdigest(),
        )


async def work(home, project):
    async with Daemon(home).connect() as client:
        session = await client.new_session(project)
        for turn in range(TURNS):
            client.updates.clear()
            await client.prompt(session, f"Now do part {turn}.")
            assert not any(update.get("status") == "failed" for update in client.updates[session])
        return json.loads(client.said(session))


def bill(settings):
    with scratch(Worker(), SETTINGS + settings) as (home, project):
        for file in range(FILES):
            (project / f"m{file}.py").write_text(source(f"m{file}", 0))
        return trio.run(work, home, project)


if __name__ == "__main__":
    bills = {"Nothing cleared": bill("clear_stale_results = false"), "Default": bill("")}
    cents = {name: sum(b[k] * p for k, p in CENTS_A_BYTE.items()) for name, b in bills.items()}
    print_table(
        ["300 rounds", "Cache breaks", "Cents of input", "Share"],
        [(n, bills[n]["breaks"], cents[n], cents[n] / cents["Nothing cleared"]) for n in bills],
    )
