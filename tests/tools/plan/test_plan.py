from magent.content.events import PlanChanged
from tests.support.model import call


async def test_the_plan_appears_as_the_acp_plan_and_again_on_load(client, model, project):
    steps = [{"step": "Read", "status": "completed"}, {"step": "Fix", "status": "in_progress"}]
    model.will(call("update_plan", plan=steps))
    session = await client.new_session(project)
    await client.prompt(session, "Go.")
    await client.call("session/load", sessionId=session, cwd=str(project), mcpServers=[])
    live, loaded = client.of_kind(session, "plan")
    shown = [{"step": entry["content"], "status": entry["status"]} for entry in live["entries"]]
    assert shown == steps and loaded == live


async def test_a_bad_status_is_a_failed_result(chat):
    result = await chat.use("update_plan", plan=[{"step": "Read", "status": "done"}])
    assert result.error == "invalid_arguments" and "in_progress" in result.text


async def test_a_plan_from_an_earlier_turn_is_not_drawn_again(chat):
    await chat.use("update_plan", plan=[{"step": "Read", "status": "in_progress"}])
    await chat.ask("Something else.")
    chat.events.clear()
    await chat.reopen()
    assert chat.events and not any(isinstance(event, PlanChanged) for event in chat.events)
