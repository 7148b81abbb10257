"""What `magent status` shows: the tasks that are running."""

from typing import Any

from magent.acp.routing import ClientRequest, Params, method


@method("_magent/status")
def status(request: ClientRequest, params: Params) -> dict[str, Any]:
    return {"tree": request.connection.runtime.tree()}
