"""The SDK's own server and authorization server, on an inherited socket: oauth_server.py FD.

Its user agrees to everything at once.
"""

import secrets
import socket
import sys
import time

import uvicorn
from mcp.server.auth.provider import (
    AccessToken,
    AuthorizationCode,
    RefreshToken,
    construct_redirect_uri,
)
from mcp.server.auth.settings import AuthSettings, ClientRegistrationOptions
from mcp.server.mcpserver import Context, MCPServer
from mcp.shared.auth import OAuthToken

clients, codes, access, refresh = {}, {}, {}, {}


def issue(client):
    token, renewal = secrets.token_hex(16), secrets.token_hex(16)
    owner = {"client_id": client.client_id, "scopes": []}
    access[token] = AccessToken(token=token, resource=f"{url}/mcp", **owner)
    refresh[renewal] = RefreshToken(token=renewal, **owner)
    return OAuthToken(access_token=token, refresh_token=renewal, expires_in=3600)


class Provider:
    async def get_client(self, client_id):
        return clients.get(client_id)

    async def register_client(self, client_info):
        clients[client_info.client_id] = client_info

    async def authorize(self, client, params):
        code, asked = secrets.token_hex(16), params.model_dump() | {"scopes": []}
        codes[code] = AuthorizationCode(
            code=code, client_id=client.client_id, expires_at=time.time() + 60, **asked
        )
        return construct_redirect_uri(str(params.redirect_uri), code=code, state=params.state)

    async def load_authorization_code(self, client, code):
        return codes.pop(code, None)

    async def exchange_authorization_code(self, client, code):
        return issue(client)

    async def load_refresh_token(self, client, token):
        return refresh.pop(token, None)

    async def exchange_refresh_token(self, client, token, scopes):
        return issue(client)

    async def load_access_token(self, token):
        return access.get(token)


listener = socket.socket(fileno=int(sys.argv[1]))
url = f"http://127.0.0.1:{listener.getsockname()[1]}"
settings = AuthSettings(
    issuer_url=url,
    resource_server_url=f"{url}/mcp",
    client_registration_options=ClientRegistrationOptions(enabled=True),
)
server = MCPServer("guarded", auth_server_provider=Provider(), auth=settings)


@server.tool()
def whoami(context: Context) -> str:
    return context.request_context.request.headers["authorization"]


@server.tool()
def revoke(also_refresh: bool) -> str:
    access.clear()
    if also_refresh:
        refresh.clear()
    return "Revoked."


uvicorn.Server(uvicorn.Config(server.streamable_http_app(), log_level="error")).run([listener])
