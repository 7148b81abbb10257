"""Signing in to a server. The SDK does the protocol, and keeps and refreshes the tokens."""

from collections.abc import Callable

from mcp.client.oauth import FileOAuthStore, OAuthApp, OAuthError, UserAuth, authorize_in_browser

from magent.config.errors import MagentError
from magent.tools.mcp.launch import Launch


def authorization(launch: Launch) -> UserAuth | None:
    """None for a program, and for a server that is given a key."""
    config = launch.config
    if not config.url or config.api_key_env or "authorization" in map(str.lower, config.headers):
        return None
    # With no handler, nothing but `sign_in` ever sends the user to a browser.
    app = OAuthApp("Magent", store=FileOAuthStore(launch.kept / "tokens", encryption_key=None))
    return app.auth(config.url, user_id="local")


async def secrets_of(auth: UserAuth | None) -> list[str]:
    tokens = await auth.get_tokens() if auth else None
    return list(filter(None, (tokens.access_token, tokens.refresh_token))) if tokens else []


async def sign_in(launch: Launch, refusal: Exception | None, tell: Callable[[str], None]) -> None:
    """`refusal` is the server's latest, which may name the scopes that it wants."""

    async def show(url: str) -> None:
        tell(f"To sign in to {launch.name}, open this in a browser on this machine: {url}")

    try:
        challenge = getattr(refusal, "challenge", None)
        await authorize_in_browser(_required(launch), challenge, open_url=show)
    except OAuthError as error:
        why = launch.without_secrets(str(error))
        raise MagentError(f"Could not sign in to {launch.name}: {why}", "mcp_sign_in") from None


async def sign_out(launch: Launch) -> None:
    try:
        await _required(launch).delete_tokens()
    except OAuthError as error:
        raise MagentError(f"Could not sign out of {launch.name}: {error}", "mcp_sign_in") from None


def _required(launch: Launch) -> UserAuth:
    if not (auth := authorization(launch)):
        message = f"{launch.name} takes no sign-in: it is a program, or its table gives it a key."
        raise MagentError(message, "invalid")
    return auth
