"""A model that works at random, and now and then fails."""

import random
import time

from tests.support.model import Reply, call, delta, sse

IN_EMACS = "Work, and ask me."  # no other client is offered questions


class Model:
    def __init__(self, seed):
        self.chance = random.Random(seed)

    def __call__(self, body):
        name = f"{self.chance.randrange(10**9)}.txt"
        if IN_EMACS in str(body["messages"][-1]):
            question = {"question": "Which?", "choices": [f"Keep {name}", f"Drop {name}"]}
            return call("ask_user", questions=[question])
        calls = [
            call("glob", pattern="*1.txt"),
            call("grep", pattern="x"),
            call("emacs_read", operation="list_buffers"),
            call("write_file", path=name, content="x", expected_revision="absent"),
            call("bash", command=f"echo x >{name}"),
            call("bash", command=f"echo {name} >>shared.txt"),
            call("bash", command="sleep 600 & sleep 600"),
            call("spawn_agent", agent="general", prompt="Help."),
        ]
        faults = [
            Reply("Stalling", hang=True),
            Reply(raw=sse(delta(content="Cut"))),
            Reply(status=500, raw=b"Broken"),
            Reply(status=429, raw=b"Busy", headers={"retry-after": "1"}),
        ]
        time.sleep(self.chance.random() * 0.3)
        (kind,) = self.chance.choices([calls, faults, [Reply(f"Answer {name}")]], [4, 1, 4])
        return self.chance.choice(kind)
