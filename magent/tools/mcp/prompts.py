"""A server's prompts, which the user calls as slash commands."""

from msgspec import Struct

from magent.config.errors import MagentError


class ServerPrompt(Struct, frozen=True):
    name: str  # the server's own
    description: str
    parameters: dict[str, bool]  # in order, with whether each is required

    @property
    def usage(self) -> str:
        return " ".join(name if needed else f"[{name}]" for name, needed in self.parameters.items())

    def bind(self, words: list[str]) -> dict[str, str]:
        """`name=value` names a parameter. The others go in order, and the last takes the rest."""
        pairs = [word.partition("=") for word in words]
        values = {name: value for name, sign, value in pairs if sign and name in self.parameters}
        plain = ["".join(pair) for pair in pairs if not (pair[1] and pair[0] in values)]
        free = [name for name in self.parameters if name not in values]
        if plain and not free:
            raise MagentError(f"That is more than it takes: {self.usage or 'nothing'}.", "invalid")
        if len(plain) > len(free):
            plain[len(free) - 1 :] = [" ".join(plain[len(free) - 1 :])]
        values |= dict(zip(free, plain, strict=False))
        if missing := [n for n, needed in self.parameters.items() if needed and n not in values]:
            raise MagentError(f"It needs {', '.join(missing)}. Write: {self.usage}", "invalid")
        return values
