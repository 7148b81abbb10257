"""What the user answered "always" to."""

import msgspec
from msgspec import Struct

from magent.config.errors import MagentError
from magent.config.paths import Paths
from magent.config.permissions import CHECKS
from magent.config.scope import Scope
from magent.ledger.store import Store
from magent.ledger.thread import Thread
from magent.permissions import storage

_NOTE = "grants"


class Grant(Struct, frozen=True, omit_defaults=True):
    key: str
    subject: str = ""  # a path, a command or an address; none for the key's ordinary use
    any_arguments: bool = False  # the subject is how a command begins
    despite_limits: bool = False  # given to a restricted agent, so it holds for those too

    def __str__(self) -> str:
        if self.any_arguments and self.subject == CHECKS:
            return "tests, builds, linters and formatters"
        if self.any_arguments:
            return f"{self.subject} *"
        if self.key == "bash":
            return f"exactly {self.subject}"
        in_project = "in this project" if self.key in ("read", "edit", "write") else ""
        return f"{self.key} {self.subject or in_project}".strip()


class Grants:
    """Those of one session, which its children share, and those kept for its project."""

    def __init__(self, paths: Paths, scope: Scope, thread: Thread | None = None) -> None:
        self.paths, self.scope = paths, scope
        self.session_id = thread.id if thread else None
        self._thread = thread

    def holds(self, *wanted: Grant) -> bool:
        stores = (self.of_session, self.of_project)
        return any(grant in wanted for store in stores for grant in store())

    def of_session(self) -> list[Grant]:
        return (self._thread and self._thread.note(_NOTE, list[Grant])) or []

    def of_project(self) -> list[Grant]:
        stored = storage.load(self.paths, self.scope.directory, "grants")
        try:
            return msgspec.json.decode(stored or b"[]", type=list[Grant])
        except msgspec.DecodeError:
            return []  # a damaged file grants nothing, and the next change replaces it

    def listed(self) -> list[Grant]:
        """In the order that the user sees them numbered."""
        return list(dict.fromkeys([*self.of_project(), *self.of_session()]))

    def add(self, *grants: Grant) -> None:
        self._set_session([*self.of_session(), *grants])

    def keep(self, *grants: Grant) -> None:
        """Move grants from the session to the project, for every later session there."""
        if not self.scope.is_project:
            raise MagentError("This folder is not a project, so grants cannot be kept.", "invalid")
        self._set_project([*self.of_project(), *grants])
        self._set_session([grant for grant in self.of_session() if grant not in grants])

    def revoke(self, *grants: Grant) -> None:
        self._set_project([grant for grant in self.of_project() if grant not in grants])
        self._set_session([grant for grant in self.of_session() if grant not in grants])

    def _set_session(self, grants: list[Grant]) -> None:
        if self._thread:
            self._thread.set_note(_NOTE, list(dict.fromkeys(grants)))

    def _set_project(self, grants: list[Grant]) -> None:
        data = msgspec.json.encode(list(dict.fromkeys(grants))) if grants else None
        storage.store(self.paths, self.scope.directory, "grants", data)


class StoredGrants(Grants):
    """As the ledger has them, for whoever does not hold the session's Thread."""

    def __init__(self, paths: Paths, scope: Scope, store: Store, session_id: str) -> None:
        super().__init__(paths, scope)
        self.session_id: str = session_id
        self._store = store

    def of_session(self) -> list[Grant]:
        return self._store.note(self.session_id, _NOTE, list[Grant]) or []
