"""Signing in to a server. The SDK does the protocol, and keeps and refreshes the tokens."""

import contextlib
from collections.abc import Callable, Iterator

from mcp.client.oauth import (
    AuthorizationRequiredError,
    FileOAuthStore,
    OAuthApp,
    OAuthError,
    UserAuth,
    authorize_in_browser,
)

from magent.config.errors import MagentError, first_cause
from magent.tools.mcp.launch import ServerLaunch, SignInNeeded


class Tokens:
    """One server's, as a connection uses them."""

    def __init__(self, launch: ServerLaunch) -> None:
        assert launch.config.url
        # With no handler, nothing but `sign_in` ever sends the user to a browser.
        app = OAuthApp("Magent", store=FileOAuthStore(launch.kept / "tokens", encryption_key=None))
        self.auth, self._name = app.auth(launch.config.url, user_id="local"), launch.name

    async def cut_from(self, text: str) -> str:
        """They are in no variable, so nothing else knows to mask them."""
        if tokens := await self.auth.get_tokens():
            for token in filter(None, (tokens.access_token, tokens.refresh_token)):
                text = text.replace(token, "[…]")
        return text

    @contextlib.contextmanager
    def noticing_refusals(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if isinstance(cause := first_cause(error), AuthorizationRequiredError):
                raise SignInNeeded(self._name, cause) from None
            raise


async def sign_in(
    launch: ServerLaunch, refusal: Exception | None, tell: Callable[[str], None]
) -> None:
    """`refusal` is the server's latest, which may name the scopes that it wants."""

    async def show(url: str) -> None:
        tell(f"To sign in to {launch.name}, open this in a browser on this machine: {url}")

    try:
        challenge = getattr(refusal, "challenge", None)
        await authorize_in_browser(_required(launch), challenge, open_url=show)
    except OAuthError as error:
        why = launch.without_secrets(str(error))
        raise MagentError(f"Could not sign in to {launch.name}: {why}", "mcp_sign_in") from None


async def sign_out(launch: ServerLaunch) -> None:
    try:
        await _required(launch).delete_tokens()
    except OAuthError as error:
        raise MagentError(f"Could not sign out of {launch.name}: {error}", "mcp_sign_in") from None


def _required(launch: ServerLaunch) -> UserAuth:
    if not launch.may_sign_in:
        message = f"{launch.name} takes no sign-in: it is a program, or its table gives it a key."
        raise MagentError(message, "invalid")
    return Tokens(launch).auth
