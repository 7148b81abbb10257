"""How a definition file is refused."""

from magent.config.errors import MagentError


class DefinitionError(MagentError):
    """A definition file cannot be used. Whoever reports it adds the file's name."""

    def __init__(self, message: str) -> None:
        super().__init__(message, "bad_definition")
