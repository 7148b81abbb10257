import json
import threading

import pytest
import trio

from magent.content.blocks import Text
from magent.content.events import Notice, ToolOutput
from magent.editor.origin import Origin
from magent.ledger.model import Options
from magent.permissions import audit
from magent.runtime.mail.messages import Steer
from magent.runtime.session import actor as session_actor
from magent.workspace.revisions import revision_of
from tests.support.definitions import write_skill
from tests.support.family import call_id, cast, report, requests_of, results_of, spawn
from tests.support.model import Reply, call
from tests.support.waiting import is_dead, until

WAIT = call("wait_agent")
HANG = Reply(hang=True)


def statuses(model, index=-1):
    return [job["status"] for job in report(model, index=index)["jobs"]]


async def test_children_run_side_by_side_with_empty_history(chat, model):
    both = threading.Barrier(2)

    def meet(body):
        both.wait(30)
        return f"I saw {len(body['messages'])} messages."

    cast(model, root=[spawn("a", "b"), WAIT], a=[meet], b=[meet])
    await chat.ask("root")
    assert [job["result"] for job in report(model)["jobs"]] == ["I saw 2 messages."] * 2
    assert len(chat.runtime.store.children(chat.session.id)) == 2
    assert list(chat.runtime.sessions) == [chat.session.id]


async def test_a_childs_start_and_end_are_audited(chat, model):
    cast(model, root=[spawn("a"), WAIT])
    await chat.ask("root")
    (child,) = chat.runtime.store.children(chat.session.id)
    records = audit.read(chat.runtime.paths, 1, {"subagent_id": child.id})
    expected = [("subagent-stop", "completed"), ("subagent-start", None)]
    assert [(record.event, record.status) for record in records] == expected


async def test_the_model_learns_which_agents_it_can_spawn(chat, model, agent_file):
    agent_file("critic", "description: Finds faults")
    agents = json.loads((await chat.use("list_agents")).text)["agents"]
    assert set(agents) == {"general", "explore", "critic"}
    assert "Finds faults" in model.messages("system")[0]["content"]
    refused = await chat.use("spawn_agent", agent="build", prompt="a")
    assert refused.error == "unknown_agent" and "critic" in refused.text


async def test_a_child_inherits_the_tuning_that_its_agent_leaves_open(chat, model, agent_file):
    agent_file("boss", "temperature: 0.7\ntop-p: 0.5")
    agent_file("cold", "temperature: 0")
    cast(model, root=[spawn("a"), spawn("b", agent="cold"), WAIT])
    await chat.ask("root", options=Options(agent="boss"))
    sent = [requests_of(model, name)[0] for name in "ab"]
    assert [(each["temperature"], each["top_p"]) for each in sent] == [(0.7, 0.5), (0, 0.5)]


@pytest.mark.parametrize("chosen", ["by a Step", "in Emacs"])
async def test_a_child_inherits_the_skills_that_it_can_use(chat, model, home, chosen):
    write_skill(home / "skills", "tidy", "Be tidy.")
    write_skill(home / "skills", "bold", "Edit boldly.", header="tools: [edit_file]\n")
    cast(model, root=[spawn("a"), spawn("b", agent="explore"), WAIT])
    skills = {"skills": ("tidy", "bold")}
    await chat.ask("root", **(skills if chosen == "by a Step" else {"origin": Origin(**skills)}))
    assert statuses(model) == ["completed"] * 2
    general, explore = (requests_of(model, name)[0]["messages"][1]["content"] for name in "ab")
    assert "Be tidy." in general and "Edit boldly." in general
    assert "Be tidy." in explore and "Edit boldly." not in explore


async def test_steering_cuts_one_wait_short_and_the_child_goes_on(chat, model):
    cast(model, root=[spawn("a"), WAIT, call("wait_agent", timeout=0.05)], a=[HANG])
    ticket = chat.submit("root")
    await until(lambda: len(requests_of(model, "root")) == 2)
    assert await chat.session.steer((Text("One more thing."),))
    with trio.fail_after(30):
        await ticket.outcome
    assert [report(model, index=i)["status"] for i in (1, 2)] == ["new_message", "timeout"]
    assert requests_of(model, "root")[2]["messages"][-1]["content"] == "One more thing."
    assert statuses(model) == ["running"]


async def test_a_message_steers_a_running_child(chat, model):
    gate = threading.Event()
    send = call("send_agent_message", job_id="job-1", message="Also this.")
    cast(model, root=[spawn("a"), send, lambda _: gate.set() or WAIT], a=[Reply("1", gate=gate)])
    await chat.ask("root")
    assert report(model, index=1)["status"] == "steered"
    assert "Also this." in json.dumps(requests_of(model, "a")[-1]["messages"])


async def test_a_finished_child_takes_a_new_turn_after_a_restart(daemon, model, project):
    send = call("send_agent_message", job_id="job-1", message="And then?")
    listing = call("list_agents", include_closed=True)
    root = [spawn("a", "b"), call("wait_agent", job_id="job-1"), "Ok.", listing, send]
    cast(model, root=[*root, call("wait_agent", job_id="job-1")], a=["One.", "Two."], b=[HANG])
    async with daemon.connect() as client:
        session = await client.new_session(project)
        await client.prompt(session, "root")
    daemon.kill()
    async with daemon.connect() as client:
        await client.call("session/resume", sessionId=session, cwd=str(project))
        await client.prompt(session, "Go on.")
    assert statuses(model, -3) == ["completed", "cancelled"]
    assert report(model)["jobs"][0]["result"] == "Two."


async def test_a_timeout_leaves_a_child_running_and_closing_ends_it(chat, model):
    close = call("close_agent", job_id="job-1")
    send = call("send_agent_message", job_id="job-1", message="Hello?")
    poll = call("wait_agent", timeout=0)
    cast(model, root=[spawn("a"), poll, close, close, send, call("list_agents")], a=[HANG])
    await chat.ask("root")
    assert report(model, index=1)["status"] == "timeout" and statuses(model, 1) == ["running"]
    assert [report(model, index=i)["status"] for i in (2, 3)] == ["closed", "already_closed"]
    assert "is closed" in results_of(model, "root")[4] and statuses(model) == []
    assert list(chat.runtime.sessions) == [chat.session.id]


async def test_waiting_for_all_does_not_repeat_old_results(chat, model):
    cast(model, root=[spawn("a"), WAIT, spawn("b"), WAIT])
    await chat.ask("root")
    assert [job["result"] for job in report(model)["jobs"]] == ["b is done."]


async def test_failed_and_crashed_children_spare_their_siblings(chat, model, monkeypatch):
    receive = session_actor._SessionActor.receive
    monkeypatch.setattr(
        session_actor._SessionActor,
        "receive",
        lambda actor, message: 1 / 0 if isinstance(message, Steer) else receive(actor, message),
    )
    cast(model, root=[spawn("a", "b", "c"), WAIT], a=[Reply(status=401, raw=b"no")], b=[HANG])
    ticket = chat.submit("root")
    await until(lambda: requests_of(model, "b"))
    children = chat.runtime.store.children(chat.session.id)
    chat.runtime.sessions[next(each.id for each in children if each.title == "b")].steer(())
    assert (await ticket.outcome).status == "completed"
    a, b, c = report(model)["jobs"]
    assert (a["status"], b["status"], c["status"]) == ("failed", "failed", "completed")
    assert "401" in a["error"] and "crashed" in b["error"]


async def test_progress_shows_in_the_calls_that_spawn_and_wait(chat, model):
    gate = threading.Event()
    look = Reply(calls=[("glob", {"pattern": "*.py", "path": "."})], gate=gate)
    cast(model, root=[spawn("a"), WAIT], a=[look])
    ticket = chat.submit("root")
    await until(
        lambda: any("wait_agent" in str(e) and "in-progress" in str(e) for e in chat.events)
    )
    gate.set()
    await ticket.outcome
    for tool in ("spawn_agent", "wait_agent"):
        outputs = (e for e in chat.events if isinstance(e, ToolOutput))
        assert "glob" in "".join(e.text for e in outputs if e.call_id == call_id(chat, tool))


async def test_a_child_outlives_its_turn_and_a_later_cancel(chat, model):
    gate = threading.Event()
    cast(model, root=[spawn("a"), "Started.", HANG], a=[Reply("Late.", gate=gate)])
    await (first := chat.submit("root")).outcome
    later = chat.submit("Something else.")
    chat.session.abort()
    await later.outcome
    gate.set()
    await until(lambda: Notice("job-1 (a) completed", submission=first.id) in chat.events)


async def test_a_child_of_plan_cannot_edit(chat, model, project):
    (project / "a.txt").write_text("old")
    edit = call(
        "edit_file",
        path="a.txt",
        old_text="old",
        new_text="new",
        expected_revision=revision_of(b"old"),
    )
    cast(model, root=[spawn("a"), WAIT], a=[edit, call("bash", command="echo new >a.txt")])
    chat.answer = "reject"
    await chat.ask("root", options=Options(agent="plan"))
    edited, ran = results_of(model, "a")
    assert edited.startswith("Error (denied)") and ran.startswith("Error (rejected)")
    assert (project / "a.txt").read_text() == "old"


async def test_plan_cannot_steer_a_child_that_may_edit(chat, model):
    send = call("send_agent_message", job_id="job-1", message="Edit it.")
    cast(model, root=[spawn("a"), "Started.", send], a=[HANG])
    await chat.ask("root")
    await chat.ask(options=Options(agent="plan"))
    assert results_of(model, "root")[-1].startswith("Error (denied)")


async def test_a_tool_list_limits_children_too(chat, model):
    cast(model, root=[spawn("a"), WAIT])
    await chat.ask("root", tools=("spawn_agent", "wait_agent", "grep"))
    assert [tool["function"]["name"] for tool in requests_of(model, "a")[0]["tools"]] == ["grep"]


async def test_always_for_a_child_holds_for_its_family(chat, model):
    make = call("bash", command="touch made")
    cast(model, root=[spawn("a"), WAIT, spawn("b"), WAIT, make], a=[make, make], b=[make])
    chat.answer = "always"
    await chat.ask("root")
    assert [approval.asker for approval in chat.approvals] == ["a"]


async def test_approvals_come_singly_when_idle_and_reject_spares_the_rest(client, model, project):
    gate = threading.Event()
    touch = {n: [Reply(calls=[("bash", {"command": f"touch {n}"})], gate=gate)] for n in "ab"}
    cast(model, root=[spawn("a", "b"), "Started.", WAIT], **touch)
    client.choice = None
    await client.call("initialize", protocolVersion=1, clientInfo={"name": "agent-shell"})
    session = await client.new_session(project)
    await client.prompt(session, "root")
    gate.set()
    (first,) = await until(lambda: client.asked)
    rejected = first["params"]["toolCall"]["title"][0]
    assert first["params"]["sessionId"] == session
    assert first["params"]["toolCall"]["title"] == f"{rejected}: touch {rejected}"
    waiting = await client.begin_prompt(session, "Wait for them.")
    await until(lambda: len(requests_of(model, "root")) == 3)
    assert len(client.asked) == 1
    client.choice = "allow_once"
    await client.answer(first, "reject_once")
    await client.cancel(session)
    assert (await waiting)["stopReason"] == "end_turn"
    assert statuses(model) == ["completed"] * 2 and "rejected" in results_of(model, rejected)[0]
    assert {name for name in "ab" if not (project / name).exists()} == {rejected}


async def test_only_one_cancel_is_taken_as_part_of_a_reject(client, model, project):
    cast(model, root=[spawn("a"), WAIT], a=[call("bash", command="touch a"), HANG])
    client.choice = "reject_once"
    session = await client.new_session(project)
    answer = await client.begin_prompt(session, "root")
    await until(lambda: len(requests_of(model, "a")) == 2)
    await client.cancel(session)
    await client.cancel(session)
    assert (await answer)["stopReason"] == "cancelled"


async def test_an_approval_waits_for_the_next_client(chat, model):
    cast(model, root=[spawn("a"), WAIT], a=[call("bash", command="touch a")])
    chat.answer = None
    ticket = chat.submit("root")
    await until(lambda: chat.approvals)
    chat.session.detach(chat)
    chat.answer = "once"
    await chat.session.attach(chat, Origin())
    assert (await ticket.outcome).status == "completed" and len(chat.approvals) == 2


async def test_depth_is_limited(chat, model, agent_file):
    agent_file("boss", "description: Delegates")
    cast(model, root=[spawn("a", agent="boss"), WAIT], a=[spawn("b")])
    await chat.ask("root")
    assert "child_agent_max_depth" in results_of(model, "a")[0] and not requests_of(model, "b")


async def test_one_limit_holds_all_descendants_and_one_abort_ends_them(
    chat, model, project, configure, agent_file
):
    configure("child_agent_max_depth = 50\nmax_live_children = 5")
    agent_file("boss", "description: Delegates")
    two_more = spawn("a", "a", agent="boss")
    cast(
        model,
        root=[two_more, WAIT],
        a=[two_more, call("bash", command="echo $$ >>pids; sleep 600")],
    )
    ticket = chat.submit("root")
    await until(lambda: (project / "pids").exists() and len(pids(project)) == 5)
    assert len(chat.runtime.sessions) == 6
    assert "max_live_children" in json.dumps(requests_of(model, "a"))
    assert any(" › " in approval.asker for approval in chat.approvals)
    chat.session.abort(ticket.id)
    await until(lambda: len(chat.runtime.sessions) == 1)
    await until(lambda: all(map(is_dead, pids(project))))
    cast(model, root=[two_more, WAIT, spawn("b"), WAIT])
    assert (await chat.ask()).text == "root is done."
    assert report(model)["jobs"][-1]["result"] == "b is done."


def pids(project):
    return [int(pid) for pid in (project / "pids").read_text().split()]


async def test_another_clients_cancel_counts_even_just_after_a_rejection(client, model, project):
    cast(model, root=[spawn("a"), Reply(hang=True)], a=[call("bash", command="touch a")])
    client.choice = None
    session = await client.new_session(project)
    turn = await client.begin_prompt(session, "root")
    (question,) = await until(lambda: client.asked)
    await client.answer(question, "reject_once")
    await client.cancel(session)
    assert (await turn)["stopReason"] == "cancelled"
