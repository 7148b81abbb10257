"""The `read` rules, applied to files as Emacs names them and to logs that quote files."""

import re

from magent.config.scope import Scope, tramp_prefix
from magent.editor.inspection import GetVisitedFiles
from magent.editor.protocol import Editor
from magent.permissions.authority import Authority
from magent.permissions.verdict import Access

_QUOTED_LINE = re.compile(r"^([^\s:]+):(\d+:)?.*", re.M)


class Disclosure:
    def __init__(self, authority: Authority, scope: Scope) -> None:
        self._authority, self._scope = authority, scope

    def access(self, file: str) -> Access:
        """A file on another host than the project's is outside it, whatever its path."""
        host = tramp_prefix(file)
        return Access(
            "read", file.removeprefix(host) if host == self._scope.remote else f"/:{file}"
        )

    def may_show(self, file: str) -> bool:
        return self._authority.verdict(self.access(file)).decision == "allow"

    def is_forbidden(self, file: str) -> bool:
        """Whether the rules single the file out, as opposed to its merely being elsewhere."""
        verdict = self._authority.verdict(self.access(file))
        return verdict.decision == "deny" or verdict.is_once_only

    async def forbidden_in(self, editor: Editor) -> list[str]:
        """The forbidden files that Emacs visits, whose values it can mask in other buffers."""
        return [file for file in await editor.ask(GetVisitedFiles()) if self.is_forbidden(file)]

    def mask_quotes(self, text: str) -> str:
        """Compilers and grep quote a line after its file's name."""
        return _QUOTED_LINE.sub(self._masked, text)

    def _masked(self, quote: re.Match[str]) -> str:
        name = quote[1]
        folder = self._scope.remote if name.startswith("/") else f"{self._scope.directory}/"
        hidden = self.is_forbidden(folder + name)
        return f"{name}:{quote[2] or ''} <redacted:file>" if hidden else quote[0]
