"""What Emacs says about its Actions and their Steps."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct
from msgspec.structs import replace

from magent.acp.blocks import ContentBlock
from magent.acp.routing import Params
from magent.actions.action import Exposure, Layer, Policy
from magent.editor.actions import BufferSnapshot
from magent.editor.origin import Origin, OriginBuffer


class Registration(Struct, frozen=True):
    id: int
    name: str
    description: str
    title: str
    layer: Layer
    root: str | None
    exposure: tuple[Exposure, ...]
    policy: Policy
    requires: tuple[str, ...]


class RequestContext(Struct, frozen=True):
    """The fields of a `:request-context` that Magent recognizes."""

    name: str | None = None
    mode: str | None = None
    file: str | None = None
    model: str | None = None
    features: frozenset[str] = frozenset()

    def over(self, origin: Origin) -> Origin:
        buffer = origin.buffer
        if buffer and self.name in (None, buffer.name) and self.file in (None, buffer.file):
            buffer = replace(buffer, mode=self.mode or buffer.mode)
        elif self.name or self.mode or self.file:
            buffer = OriginBuffer(self.name or "", self.mode or "fundamental-mode", file=self.file)
        return replace(origin, buffer=buffer, features=origin.features | self.features)


class _Step(Struct, frozen=True, tag_field="kind", rename="camel"):
    pass


class ProcessStep(_Step, frozen=True, tag="process"):
    label: str
    argv: list[str]
    directory: str
    inherited: dict[str, str]
    environment: dict[str, str | None]
    timeout: Annotated[float, Meta(gt=0)] | None
    check: bool
    record_command: bool
    record_output: bool


class AgentStep(_Step, frozen=True, tag="agent"):
    label: str
    prompt: str
    skills: list[str]
    tools: list[str]
    append_argument: bool
    snapshots: list[BufferSnapshot]
    resources: list[ContentBlock]
    context: RequestContext
    agent: str | None = None
    effort: str | None = None
    thinking: str | None = None


class AnswerStep(AgentStep, frozen=True, tag="answer"):
    pass


class CallbackStep(_Step, frozen=True, tag="callback"):
    label: str
    input: str | None = None


class Done(_Step, frozen=True, tag="done"):
    text: str | None


Step = ProcessStep | AgentStep | AnswerStep | CallbackStep | Done


class CallbackReport(Struct, frozen=True):
    """The value itself stays in Emacs."""

    status: Literal["completed", "failed", "cancelled"]
    output: str = ""
    error: str = ""


class RunRequest(Struct, frozen=True, rename="camel"):
    """What Emacs asks to run."""

    name: str
    argument: str
    raw_input: str
    directory: str
    interactive: bool
    options: dict[str, Any] = {}
    context: RequestContext = RequestContext()
    resources: list[ContentBlock] = []
    observed: bool = False  # whether it has an `:observer`
    approves: bool = False  # whether it has an `:approval-provider`


class StartAction(Params, frozen=True):
    handle: str
    cwd: str
    call: RunRequest
    session_id: str | None = None  # the project's chat
