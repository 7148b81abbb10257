"""An Action that Emacs asks for: in a chat, or in a session that no shell shows."""

import contextlib
import math
from typing import Any

import trio
from msgspec import Struct
from msgspec.structs import replace

from actors.mailbox import ActorDead
from magent.acp.actions import wire
from magent.acp.blocks import to_blocks
from magent.acp.connection import Connection
from magent.actions import isolated
from magent.actions.action import ActionCall
from magent.actions.lifecycle import preflight
from magent.config.errors import MagentError
from magent.config.scope import Scope, find_scope
from magent.content.blocks import Text
from magent.content.events import Answer, Approval, Event, Inquiry, Notice, Outcome, Replies
from magent.content.text import printable
from magent.editor.actions import AskApproval
from magent.editor.origin import Origin
from magent.editor.protocol import ClientGone, EditorError
from magent.ledger.model import Options
from magent.permissions.trust import why_it_ended
from magent.runtime.link import Link
from magent.runtime.mail.handle import SessionHandle
from magent.runtime.mail.questions import Describe, RecordAction
from magent.runtime.mail.requests import TurnRequest


class _Emacs:
    """The client of a session with no shell: notices are echoed, and questions get a buffer."""

    can_answer = True

    def __init__(self, connection: Connection, name: str) -> None:
        self.editor, self._name = connection, name
        self._show = isolated.watched(connection.actions.running, self._echo)

    def show(self, event: Event) -> None:
        self._show(event)

    def _echo(self, event: Event) -> None:
        if isinstance(event, Notice):
            self.editor.peer.notify("_magent/action/notice", {"text": printable(event.text)})

    async def approve(self, approval: Approval) -> Answer:
        return await _ask(self.editor, self._name, None, approval)

    async def inquire(self, inquiry: Inquiry) -> Replies:
        return await self.editor.inquire(replace(inquiry, asker=inquiry.asker or self._name), None)


class _ApprovalProvider(Struct, frozen=True):
    """The `:approval-provider` of the call that Emacs knows as `handle`."""

    connection: Connection
    name: str
    handle: str

    async def approve(self, approval: Approval) -> Answer:
        return await _ask(self.connection, self.name, self.handle, approval)


async def _ask(connection: Connection, name: str, handle: str | None, approval: Approval) -> Answer:
    if handle and approval.is_several:
        return "singly"  # the Action's own provider judges by the title of one call
    question = AskApproval(
        " › ".join(filter(None, (name, approval.asker))),
        printable(approval.use.title),
        printable(approval.detail),
        [printable(diff.unified()) for diff in approval.diffs],
        approval.allow_label,
        approval.always and printable(approval.always),
        handle,
    )
    try:
        answer = await connection.ask(question, math.inf)
    except ClientGone:
        raise
    except EditorError:
        return "cancelled"
    return approval.as_offered(answer)


async def run(
    connection: Connection, start: wire.StartAction, scope: trio.CancelScope
) -> dict[str, Any]:
    """Cancelling `scope`, or losing Emacs, ends the invocation and all that it started."""
    outcome, session_id = Outcome("interrupted"), None
    origin = start.origin
    with scope:
        view = connection.find_view(start.session_id)
        chat = view.session if view else None
        place = chat.scope if chat else find_scope(start.cwd, origin.is_project)
        call = await _resolve(connection, start.handle, start.call, origin, place)
        if view and (call.action.policy == "current" or not call.interactive):
            try:
                outcome = await _in_chat(connection, call, view.session)
            finally:
                view.flush()
        else:
            outcome, session_id = await _alone(connection, call, place, chat)
    status = isolated.status_of(outcome)
    return {"status": status, "text": outcome.text or None, "sessionId": session_id}


async def _resolve(
    connection: Connection, handle: str, asked: wire.RunRequest, origin: Origin, scope: Scope
) -> ActionCall:
    await connection.actions.registry.refresh(scope, connection)
    visible = connection.actions.registry.visible(
        scope, "interactive" if asked.interactive else "slash"
    )
    if not (action := visible.get(asked.name)):
        why = why_it_ended(scope, connection.runtime.paths)
        message = f"There is no Action named {asked.name} to run here. {why}"
        raise MagentError(message.strip(), "not_found")
    request = TurnRequest(
        (Text(asked.raw_input), *(to_blocks(asked.resources) if asked.resources else ())),
        asked.context.over(origin),
        Options(model=asked.context.model),
        approver=_ApprovalProvider(connection, asked.name, handle) if asked.approves else None,
    )

    def observe(event: dict[str, str]) -> None:
        if asked.observed:
            connection.peer.notify("_magent/action/event", {"handle": handle, **event})

    return ActionCall(
        action,
        asked.argument,
        request,
        handle,
        typed=False,
        interactive=asked.interactive,
        options=asked.options,
        directory=asked.directory,
        observer=observe,
    )


async def _in_chat(connection: Connection, call: ActionCall, chat: SessionHandle) -> Outcome:
    ticket = connection.actions.start_in_chat(chat, call)
    try:
        return await ticket.outcome
    finally:
        if not ticket.outcome.settled:
            chat.abort(ticket.id)


async def _alone(
    connection: Connection, call: ActionCall, scope: Scope, chat: SessionHandle | None
) -> tuple[Outcome, str]:
    await preflight(call.action, connection)
    runtime, outcome = connection.runtime, Outcome("interrupted")
    parent = (await chat.ask(Describe())).header if chat else None
    thread = isolated.new_thread(runtime.store, call, scope, parent)
    client = _Emacs(connection, call.action.name)
    session = runtime.host(thread, Link(client, call.request.origin or Origin()), works_for=chat)
    try:
        outcome = await connection.actions.run_alone(session, call)
    finally:
        with trio.move_on_after(5, shield=True), contextlib.suppress(ActorDead, MagentError):
            await session.close()
            if chat:
                pointer = isolated.pointer_to(thread.header, outcome)
                await chat.ask(RecordAction(call.action.name, call.request.blocks, pointer))
    return outcome, thread.id
