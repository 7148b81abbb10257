"""What the runtime starts a session with, and restarts it with after a crash."""

from msgspec import Struct

from magent.runtime.jobs.hosting import Host
from magent.runtime.link import Link
from magent.runtime.mail.handle import SessionHandle
from magent.runtime.mail.parent import Parent
from magent.runtime.services import Services


class SessionSetup(Struct, frozen=True):
    services: Services
    host: Host
    handle: SessionHandle
    link: Link
    parent: Parent | None = None
    works_for: SessionHandle | None = None  # whose MCP servers it uses, in place of its own
