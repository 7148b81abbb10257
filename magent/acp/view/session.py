"""One session as one ACP client sees it."""

import contextlib
import math
from typing import Any, assert_never

import trio

from actors.mailbox import ActorDead, MailboxFull
from magent.acp.client import AcpClient
from magent.acp.transport.peer import OpenRequest
from magent.acp.view import updates
from magent.acp.view.calls import CallView
from magent.acp.view.coalescer import Coalescer, Stream
from magent.acp.view.permission_options import ANSWERS
from magent.acp.view.updates import Json
from magent.actions.dispatch import Dispatcher
from magent.config.errors import MagentError
from magent.config.mcp import McpServer
from magent.content import events
from magent.content.ids import new_id
from magent.content.text import printable
from magent.editor.protocol import ClientGone, Editor, EditorError
from magent.runtime.mail.handle import SessionHandle
from magent.runtime.mail.questions import DescribeChangedFiles, IsOwnedBy, ListMenus, UseMcpServers

_ASK = "session/request_permission"
_REJECT_ECHO_SECONDS = 1
_MAX_CHUNK = 2_000  # Emacs takes no key while it draws one
_TEXT, _THOUGHT = "agent_message_chunk", "agent_thought_chunk"
_OUTPUT, _DRAFT, _RUNNING = "tool_output", "call_draft", "call_running"


class SessionView:
    session: SessionHandle

    def __init__(self, client: AcpClient, actions: Dispatcher) -> None:
        self._client, self._actions = client, actions
        self.is_owner = False  # whether this client has the session, as far as it has heard
        self._takeovers = 0
        self._streams = Coalescer(self._send_stream, client.nursery)
        self._introduced = trio.Event()
        self._spared_until = -math.inf
        self._described: Json = {}  # the menus and commands that the client has
        self._listed: Json = {}
        self._calls = CallView(client.is_agent_shell)
        self._drafts: dict[str, events.CallDrafted] = {}  # the latest of each, until it is drawn
        self._speaking: str | None = None  # the message that was streaming last
        self._asides: list[str] = []

    @property
    def editor(self) -> Editor | None:
        return self._client.editor

    @property
    def can_answer(self) -> bool:
        return self._client.is_emacs

    def flush(self) -> None:
        """Send all that is held back."""
        self._streams.flush()
        asides, self._asides, self._speaking = self._asides, [], None
        for text in asides:
            quoted = text.replace("\n", "\n> ")
            self._send(updates.chunk(_TEXT, f"\n> {quoted}\n\n", new_id()))

    async def describe(self) -> Json:
        self._described = updates.session_menus(await self.session.ask(ListMenus()))
        return self._described

    async def introduce(self, exchange: OpenRequest, servers: dict[str, McpServer]) -> Json:
        """The answer to a request that opens the session. Its commands follow that answer."""
        takeovers = self._takeovers  # another client may have had it for an instant
        if await self.session.ask(IsOwnedBy(self)) and takeovers == self._takeovers:
            self.is_owner = True
        await self.session.ask(UseMcpServers(servers))
        described, listed = self._described, self._listed = await self._look()

        def afterwards() -> None:
            self._update(listed)
            self._introduced.set()
            discover = self._actions.registry.discover
            self._client.nursery.start_soon(discover, self.session.scope, self.editor)

        exchange.afterwards = afterwards
        self.flush()
        return described

    def cancel(self) -> None:
        spared, self._spared_until = trio.current_time() < self._spared_until, -math.inf
        if not spared:
            self.session.abort()

    def show(self, event: events.Event) -> None:
        match event:
            case events.TextDelta():
                self._show_text(_TEXT, event.message_id, event.text)
            case events.ReasoningDelta():
                self._show_text(_THOUGHT, event.message_id, event.text)
            case events.ToolOutput():
                self._streams.add(Stream(_OUTPUT, event.call_id), event.text, at_once=False)
            case events.Notice():
                self._asides.append(event.text)
                self.flush()
            case events.Steered():
                self._show_steering(event)
            case events.CallDrafted():
                self._drafts[event.call_id] = event
                self._streams.add(Stream(_DRAFT, event.call_id), "", at_once=False)
            case events.PlanProposed():
                self._offer_plan(event.text)
            case events.UserSaid():
                self._update(updates.user_chunk(event.message))
            case events.ToolChanged():
                self._show_tool(event)
            case events.PlanChanged():
                self._update(updates.plan(event))
            case events.ContextMeasured():
                self._update(updates.usage(event))
            case events.TitleChanged():
                self._update({"sessionUpdate": "session_info_update", "title": event.title})
            case events.MenusChanged():
                if not self._client.nursery.cancel_scope.cancel_called:
                    self._client.nursery.start_soon(self._refresh_menus)
            case events.TakenOver():
                self.show(events.Notice("This session continues in another client."))
                self.is_owner, self._takeovers = False, self._takeovers + 1
                if self.editor:
                    detached = {"sessionId": self.session.id}
                    self._client.peer.notify("_magent/session/detached", detached)
            case _:
                assert_never(event)

    async def approve(self, approval: events.Approval) -> events.Answer:
        await self._introduced.wait()  # a client cannot show a question until it has the session
        self.flush()
        request = updates.permission_request(approval, self._calls.identity(approval.use))
        params = {"sessionId": self.session.id, **request}

        def on_answer(result: Any) -> None:
            # agent-shell follows Reject with a cancel, which would end the child's whole family.
            is_childs_rejection = approval.asker and _answer(result, approval) == "reject"
            if is_childs_rejection and self._client.is_agent_shell:
                self._spared_until = trio.current_time() + _REJECT_ECHO_SECONDS
            # An interrupt answers first and cancels later. The model must not be asked between.
            elif result == {"outcome": {"outcome": "cancelled"}}:
                self.session.abort()

        try:
            peer = self._client.peer
            return _answer(await peer.request(_ASK, params, on_answer), approval)
        except ClientGone:
            raise
        except EditorError:
            return "cancelled"

    async def show_changed_files(self, since: float, review_key: str | None) -> None:
        """Only in agent-shell: other clients list changes themselves, or want the bare answer."""
        if self._client.is_agent_shell:
            with contextlib.suppress(ActorDead, MailboxFull, MagentError):
                if changed := await self.session.ask(DescribeChangedFiles(since)):
                    self.show(events.Notice(f"{changed}\nReview with `{review_key or '/diff'}`."))

    async def inquire(self, inquiry: events.Inquiry) -> events.Replies:
        await self._introduced.wait()
        self.flush()
        return await self._client.inquire(inquiry, self.session.id)

    async def _look(self) -> tuple[Json, Json]:
        menus = updates.session_menus(await self.session.ask(ListMenus()))
        return menus, updates.commands_update(await self._actions.commands(self.session))

    async def _refresh_menus(self) -> None:
        with contextlib.suppress(ActorDead, MailboxFull, MagentError):
            described, listed = await self._look()
            if listed != self._listed:
                self._update(listed)
            if described != self._described:
                options = described["configOptions"]
                self._update({"sessionUpdate": "config_option_update", "configOptions": options})
            self._described, self._listed = described, listed

    def _show_tool(self, event: events.ToolChanged) -> None:
        id = event.use.call.id
        self._drafts.pop(id, None)
        self._streams.discard(Stream(_DRAFT, id))
        if event.status == "in-progress" and not event.is_new:
            # Most calls end before they are worth drawing as running.
            self._streams.add(Stream(_RUNNING, id), "", at_once=False)
            return
        if event.use.result:
            self._streams.discard(Stream(_RUNNING, id))
            self._streams.discard(Stream(_OUTPUT, id))
        self.flush()
        for update in self._calls.changed(event):
            self._send(update)

    def _show_text(self, kind: str, message_id: str, text: str) -> None:
        if self._asides and message_id != self._speaking:
            self.flush()
        self._speaking = message_id
        self._streams.add(Stream(kind, message_id), text)

    def _show_steering(self, event: events.Steered) -> None:
        """It waits for the end of a message that is streaming, which it would cut in two."""
        self._asides.append(f"**You:** {printable(updates.user_text(event.message))}")
        if not self._speaking:
            self.flush()

    def _offer_plan(self, plan: str) -> None:
        self.show(events.Notice("`/go-ahead` builds this plan. Anything else goes on planning."))
        if self.editor:
            from magent.content.org import markdown_to_org  # noqa: PLC0415

            shown = {"session": self.session.id, "text": markdown_to_org(printable(plan), 0)}
            self._client.peer.notify("_magent/plan/show", shown)

    def _update(self, update: Json | None) -> None:
        if update:
            self.flush()
            self._send(update)

    def _send_stream(self, stream: Stream, text: str) -> None:
        if stream.kind == _OUTPUT:
            self._send(self._calls.printed(stream.id, text))
        elif stream.kind == _RUNNING:
            self._send(self._calls.running(stream.id))
        elif stream.kind == _DRAFT:
            if update := self._calls.drafted(self._drafts.pop(stream.id)):
                self._send(update)
        else:
            for start in range(0, len(text), _MAX_CHUNK):
                self._send(updates.chunk(stream.kind, text[start : start + _MAX_CHUNK], stream.id))

    def _send(self, update: Json) -> None:
        params = {"sessionId": self.session.id, "update": update}
        self._client.peer.notify("session/update", params)


def _answer(result: Any, approval: events.Approval) -> events.Answer:
    match result:
        case {"outcome": {"outcome": "selected", "optionId": str(option)}}:
            return approval.as_offered(ANSWERS.get(option, "reject"))
    return "cancelled"
