"""Holds the daemon to what upstream agent-shell sends, where agent-shell is not installed."""

import itertools
import json
import os
import re
from pathlib import Path

import pytest

from tests.support.emacs import ert, needs
from tests.support.model import Reply, call
from tests.support.waiting import until

RECORDING = Path(__file__).with_name("agent-shell.json")


@pytest.fixture(autouse=True)
def replies(model):
    def script(body):
        prompt = next(m["content"] for m in reversed(body["messages"]) if m["role"] == "user")
        if "Interrupt this." in prompt:
            return Reply("Slowly, ", hang=True)
        name = "rejected" if "Reject this." in prompt else "made"
        if body["messages"][-1]["role"] != "tool":
            return call("bash", command=f"touch {name}")
        return Reply("It is made.") if name == "made" else Reply(hang=True)

    model.script = script


def test_the_recording_is_what_agent_shell_sends(home, project, tmp_path):
    needs("agent-shell")
    ert("magent-recording-test", "a-chat-is-recorded", project, RECORDING=tmp_path / "sent")
    sent = json.loads((tmp_path / "sent").read_text())
    rows = (json.dumps(message) for message, _ in itertools.groupby(sent))  # it lists twice or once
    text = "[\n{}\n]\n".format(",\n".join(rows))
    text = re.sub(r'(?<="sessionId": ")\w+', "SESSION", text.replace(str(project), "PROJECT"))
    if os.environ.get("RECORD"):
        RECORDING.write_text(text)
    assert text == RECORDING.read_text(), "Run this test with RECORD=1 to record afresh."


async def test_the_daemon_serves_the_recording(client, project):
    client.choice, session, turn, endings = None, "", None, []
    for template in json.loads(RECORDING.read_text()):
        text = json.dumps(template).replace("PROJECT", str(project)).replace("SESSION", session)
        message = json.loads(text)
        method, params = message.get("method"), message.get("params", {})
        if not method:
            await until(lambda: client.asked)
            await client.post(id=client.asked.pop()["id"], result=message["result"])
        elif method == "session/cancel":
            if len(endings) == 2:
                await until(lambda id=session: "Slowly" in client.said(id))
            await client.post(method=method, params=params)
        else:
            if turn:
                endings.append((await turn)["stopReason"])
            reply = await client.begin(method, **params)
            if not (turn := reply if method == "session/prompt" else None):
                session = (await reply).get("sessionId", session)
    assert endings == ["end_turn", "cancelled", "cancelled"]
    assert (project / "made").exists() and not (project / "rejected").exists()
    assert client.said(session).count("It is made.") == 2  # live, and when it was loaded
