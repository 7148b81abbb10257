"""A session's answer to each question."""

import contextlib
from typing import assert_never

from msgspec.structs import replace

from magent.config.errors import MagentError, SettingsError
from magent.content.events import MenusChanged, Notice
from magent.definitions.skills import explaining
from magent.permissions.managing import carry_out
from magent.runtime.action_log import ActionLog
from magent.runtime.mail import questions as q
from magent.runtime.mail.answers import JobFacts, SessionFacts
from magent.runtime.model.menus import choose, menus
from magent.runtime.model.usage_report import usage_report
from magent.runtime.overview.unread import mark_read
from magent.runtime.session.changed_files import changed_files
from magent.runtime.session.state import SessionState
from magent.runtime.session.titles import rename


def answer_at_once(state: SessionState, question: q.QuickQuestion) -> object:
    services, thread = state.services, state.thread
    match question:
        case q.Describe():
            return _facts(state)
        case q.IsOwnedBy(client):
            return state.link.client is client
        case q.ListMenus():
            return menus(state.requester())
        case q.RefreshMenus():
            state.link.show(MenusChanged())
        case q.ListSkillCommands():
            return state.library().commands()
        case q.ListMcpPrompts():
            return state.mcp.prompt_commands()
        case q.SetOption(menu, value):
            choose(state.requester(), menu, value)
        case q.ChooseOptions(options):
            thread.choose(options)
        case q.ExplainCapabilities(prompt, origin):
            settings = services.settings_for(origin)
            return explaining.activations_for(prompt, origin, thread, services.paths, settings)
        case q.ListActiveCapabilities():
            return explaining.last_active(thread)
        case q.SwitchCapability(name):
            if name is not None:
                return explaining.switch(state.library().capability(name), thread, state.settings)
            explaining.forget_switches(thread)
            return True
        case q.GetAuthority():
            return state.authority()
        case q.ManageGrants(words):
            return carry_out(words, state.grants, state.settings)
        case q.ReportUsage():
            return usage_report(services.store, thread, state.settings.spending_limit)
        case q.UseMcpServers(servers):
            state.link.mcp_servers = servers
            with contextlib.suppress(SettingsError):  # the first prompt will report it
                state.mcp.current()
        case q.ListJobs():
            runs = ((job, state.jobs.runs.get(job.id)) for job in state.jobs.all())
            return [JobFacts(j, r.unread()) if r else JobFacts(j) for j, r in runs]
        case q.TakePlace(child):
            _take_place(state.child_agents, child, state.settings.max_live_children)
        case q.Occupy():
            if state.occupant:
                message = f"/{state.occupant.action} is still running here. Wait, or cancel it."
                raise MagentError(message, "busy")
            state.occupant = question
        case q.RecordAction(action, prompt, text):
            ActionLog(thread, action).add_exchange(prompt, text)
            state.link.show(Notice(text))
        case q.MarkRead():
            mark_read(thread)
        case q.Retitle(title):
            rename(thread, title)
        case _:
            assert_never(question)
    return None


async def answer_slowly(state: SessionState, question: q.SlowQuestion) -> object:
    match question:
        case q.GetChanges(whole_session):
            await state.recordings.finished()
            return await state.history().patch(whole_session, state.authority().may_show)
        case q.DescribeChangedFiles(since):
            await state.recordings.finished()
            return changed_files(state.thread, since)
        case q.GetModel():
            return await state.requester().models.for_side_work()
        case q.AskModelOnce(agent, text, submission):
            return await state.requester(submission).ask_once(agent, text)
        case q.GetMcpTools():
            return await state.mcp_tools()
        case q.ReportMcpServers(restart):
            if restart is not None:
                state.mcp.restart(restart)
            return await state.mcp.describe()
        case q.GetMcpPrompt(command, argument):
            return await state.mcp.prompt(command, argument)
        case q.SwitchMcpSignIn(server, signed_in):
            await state.mcp.switch_sign_in(server, signed_in)
            return None
        case q.CancelJob(id):
            if not (run := state.jobs.cancel(id)):
                raise MagentError(f"{id} is not running.", "not_found")
            await run.ended.wait()
            return None
        case _:
            assert_never(question)


def _facts(state: SessionState) -> SessionFacts:
    header, turns = state.thread.header, state.thread.turns
    return SessionFacts(
        replace(header),
        has_client=bool(state.link.client),
        has_conversation=any(turn.in_context for turn in turns),
        queued_turns=sum(turn.status == "queued" for turn in turns),
        pending_approvals=state.link.open_questions,
        running_jobs=len(state.jobs.runs),
        is_busy=header.status == "active" or bool(len(state.work)),
    )


def _take_place(running: set[str], child: str, limit: int) -> None:
    if len(running) >= limit:
        raise MagentError(
            f"{len(running)} child agents are running, which is the limit (max_live_children). "
            "Wait for one or close one, then try again.",
            "child_limit",
        )
    running.add(child)
