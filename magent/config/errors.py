"""Failures that are meant for a person or a model to read."""

import logging

from magent.config.installation import has_changed


class MagentError(Exception):
    """Its message names the cause and the cure. `code` is a stable tag for programs."""

    blames_prompt = False  # whether sending the turn's prompt again may fail in the same way

    def __init__(self, message: str, code: str = "error") -> None:
        super().__init__(message)
        self.code = code


class SettingsError(MagentError):
    """Nothing will work until the user changes a setting or an argument."""

    def __init__(self, message: str) -> None:
        super().__init__(message, "settings")


def first_cause(error: BaseException) -> BaseException:
    """Look through the groups that nurseries wrap around even a single error."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return error


def explain(error: BaseException) -> MagentError:
    """What to tell the reader at a crash boundary. Anything unforeseen is logged as a bug."""
    cause = first_cause(error)
    if isinstance(cause, MagentError):
        return cause
    logging.getLogger("magent").error("unexpected error", exc_info=error)
    if has_changed():  # then half of its code may be old, and half new
        return MagentError(
            "Magent was upgraded or removed while it ran. Run `magent stop`, and try again.",
            "upgraded",
        )
    return MagentError(
        f"Magent hit a bug ({type(cause).__name__}: {cause}). "
        "The details are in magent.log, in the state folder.",
        "internal",
    )
