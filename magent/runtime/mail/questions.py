"""What a session can be asked: `await session.ask(SetOption("model", name))`."""

from typing import Generic, TypeVar

from msgspec import Struct

from magent.config.mcp import McpServer
from magent.content.blocks import Block
from magent.definitions.agents.agent import Agent
from magent.definitions.skills.capabilities import Activation
from magent.editor.origin import Origin
from magent.ledger.model import Options
from magent.permissions.authority import Authority
from magent.providers.request import Model
from magent.runtime.link import Client
from magent.runtime.mail.answers import JobFacts, Menu, Patch, SessionFacts
from magent.tools.kit.tool import Tools

R = TypeVar("R")


class Question(Struct, Generic[R], frozen=True):
    """Its answer is an `R`."""


class Describe(Question[SessionFacts], frozen=True):
    pass


class IsOwnedBy(Question[bool], frozen=True):
    client: Client


class ListMenus(Question[list[Menu]], frozen=True):
    pass


class RefreshMenus(Question[None], frozen=True):
    """Tell the client that the commands or options may have changed."""


class ListSkillCommands(Question[dict[str, str]], frozen=True):
    """`$name` and a description, for each skill that the user can call."""


class ListMcpPrompts(Question[dict[str, str]], frozen=True):
    """A command and a description, for each prompt of the servers that are ready."""


class SetOption(Question[None], frozen=True):
    menu: str
    value: str


class ChooseOptions(Question[None], frozen=True):
    """Take these as they are. A wrong one fails the next turn."""

    options: Options


class ExplainCapabilities(Question[list[Activation]], frozen=True):
    """How each capability would fare, were `prompt` sent now."""

    prompt: str
    origin: Origin


class ListActiveCapabilities(Question[list[Activation]], frozen=True):
    pass


class SwitchCapability(Question[bool], frozen=True):
    """Answers whether it is now on. With no name, forget every switch."""

    name: str | None


class GetAuthority(Question[Authority], frozen=True):
    """That of the session's own agent, outside any turn."""


class ManageGrants(Question[str], frozen=True):
    words: list[str]  # such as `revoke 2 3`


class ReportUsage(Question[str], frozen=True):
    pass


class UseMcpServers(Question[None], frozen=True):
    """Start the client's servers now, so that they are ready by the first prompt."""

    servers: dict[str, McpServer]


class ListJobs(Question[list[JobFacts]], frozen=True):
    pass


class TakePlace(Question[None], frozen=True):
    """Of a root session: count this child agent among its running ones, if there is room."""

    child: str


class Occupy(Question[None], frozen=True):
    """Refuse if another Action is running here. The claim ends with the invocation."""

    invocation: str
    action: str


class RecordAction(Question[None], frozen=True):
    """Keep a pointer to an Action that ran in a session of its own."""

    action: str
    prompt: tuple[Block, ...]
    text: str


class MarkRead(Question[None], frozen=True):
    """The user has seen its latest answer."""


class Retitle(Question[None], frozen=True):
    title: str


QuickQuestion = (
    Describe
    | IsOwnedBy
    | ListMenus
    | RefreshMenus
    | ListSkillCommands
    | ListMcpPrompts
    | SetOption
    | ChooseOptions
    | ExplainCapabilities
    | ListActiveCapabilities
    | SwitchCapability
    | GetAuthority
    | ManageGrants
    | ReportUsage
    | UseMcpServers
    | ListJobs
    | TakePlace
    | Occupy
    | RecordAction
    | MarkRead
    | Retitle
)


class GetChanges(Question[Patch], frozen=True):
    whole_session: bool = False


class DescribeChangedFiles(Question[str], frozen=True):
    since: float  # the turns that were queued from this time on


class GetModel(Question[Model], frozen=True):
    """The one for work beside the conversation, which goes where the conversation went."""


class AskModelOnce(Question[str], frozen=True):
    """One request without tools, outside any turn. Its answer may be empty."""

    agent: Agent
    text: str
    submission: str | None = None


class GetMcpTools(Question[Tools], frozen=True):
    """Those of the servers that are ready."""


class ReportMcpServers(Question[list[str]], frozen=True):
    """A line for each server, after restarting those named. An empty `restart` means all."""

    restart: list[str] | None = None


class GetMcpPrompt(Question[tuple[Block, ...]], frozen=True):
    command: str
    argument: str


class SwitchMcpSignIn(Question[None], frozen=True):
    """To sign in waits for the user's browser."""

    server: str
    signed_in: bool


class CancelJob(Question[None], frozen=True):
    """Answered once it, and all that it started, has ended."""

    id: str


# These are answered from a task of their own, so that the mailbox is never held up.
SlowQuestion = (
    GetChanges
    | DescribeChangedFiles
    | GetModel
    | AskModelOnce
    | GetMcpTools
    | ReportMcpServers
    | GetMcpPrompt
    | SwitchMcpSignIn
    | CancelJob
)
