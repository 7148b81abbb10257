"""Requests that overlap, or lose their client halfway."""

import contextlib
import signal

from tests.support.acp import AcpError
from tests.support.waiting import until


async def stored_session(client, project):
    session = await client.new_session(project)
    await client.prompt(session, "Hello.")
    await client.call("session/close", sessionId=session)
    return session


async def test_a_load_that_is_cut_off_never_keeps_the_session_locked(daemon, home, project):
    async with daemon.connect() as client:
        session = await stored_session(client, project)
    for _ in range(20):
        async with daemon.connect() as client:
            load = await client.begin("session/resume", sessionId=session, cwd=str(project))
            await client.post(method="$/cancel_request", params={"requestId": load.id})
            await until(lambda load=load: load.settled)
        await until(lambda: not (home / "locks" / session).exists())


async def test_two_loads_at_once_do_not_take_the_session_from_each_other(client, project):
    for _ in range(10):
        session = await stored_session(client, project)
        place = {"sessionId": session, "cwd": str(project)}
        for load in [await client.begin("session/resume", **place) for _ in range(2)]:
            await load
        assert "another client" not in client.said(session)


async def test_a_prompt_sent_straight_after_set_mode_runs_in_that_mode(client, model, project):
    session = await client.new_session(project)
    systems = {}
    for mode in ("plan", "build") * 10:
        await client.begin("session/set_mode", sessionId=session, modeId=mode)
        await client.prompt(session, "Go.")
        systems.setdefault(mode, []).append(model.messages("system")[0]["content"])
    assert len({*systems["plan"]}) == len({*systems["build"]}) == 1
    assert systems["plan"] != systems["build"]


async def test_of_two_clients_that_load_at_once_one_has_the_session_and_then_lets_go(
    daemon, home, project
):
    async with daemon.connect() as client:
        session = await stored_session(client, project)
    place = {"sessionId": session, "cwd": str(project)}
    for _ in range(30):
        async with daemon.connect() as first, daemon.connect() as second:
            await first.call("session/resume", **place)
            daemon.process.send_signal(signal.SIGSTOP)  # so that it reads both in one go
            loads = [await each.begin("session/resume", **place) for each in (second, first)]
            daemon.process.send_signal(signal.SIGCONT)
            for load in loads:
                await load
            owners = 0
            for each in (first, second):
                with contextlib.suppress(AcpError):
                    await each.call("session/set_mode", sessionId=session, modeId="plan")
                    owners += 1
            assert owners == 1
        await until(lambda: not (home / "locks" / session).exists())
