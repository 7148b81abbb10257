import asyncio
import json
import os

import acp
import pytest
from acp.schema import AllowedOutcome, TextContentBlock
from jsonschema import ValidationError

from tests.support.acp import MAGENT
from tests.support.data import data_path
from tests.support.model import call
from tests.support.schema import validate


@pytest.mark.parametrize(
    ("method", "body", "is_response"),
    [
        ("session/prompt", {"stopReason": "bored"}, True),
        ("session/update", {"sessionId": "s", "update": {"sessionUpdate": "tool_call"}}, False),
    ],
)
def test_the_schema_check_refuses_a_malformed_message(method, body, is_response):
    data_path("acp/schema.json")
    with pytest.raises(ValidationError):
        validate(method, body, is_response)


def test_the_official_sdk_drives_a_session_over_stdio(home, model, project):
    model.will(call("bash", command="echo from the shell"), "All done.")
    updates = []

    class Client:
        async def session_update(self, session_id, update, **_):
            updates.append(update)

        async def request_permission(self, options, **_):
            chosen = AllowedOutcome(outcome="selected", option_id=options[0].option_id)
            return acp.RequestPermissionResponse(outcome=chosen)

    async def drive():
        async with acp.spawn_agent_process(Client(), MAGENT, "acp", env=os.environ) as (agent, _):
            await agent.initialize(protocol_version=1)
            session = await agent.new_session(cwd=str(project), mcp_servers=[])
            return await agent.prompt(
                session_id=session.session_id, prompt=[TextContentBlock(type="text", text="Go")]
            )

    assert asyncio.run(drive()).stop_reason == "end_turn"
    assert model.results() == ["from the shell\n"]
    said = [u.content.text for u in updates if u.session_update == "agent_message_chunk"]
    assert said == ["All done."]


@pytest.mark.parametrize("name", ["schema.json", "schema.unstable.json"])
def test_messages_are_checked_against_the_published_schema(name):
    """Every test's client does that if the schema is here. If not, this skip says so."""
    assert "SessionNotification" in json.loads(data_path(f"acp/{name}").read_text())["$defs"]
