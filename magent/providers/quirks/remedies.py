"""Changes that let a request through a server that has refused its form. No I/O."""

from collections.abc import Iterable

from msgspec.structs import replace

from magent.providers import addresses
from magent.providers.failures import ALTERNATE_ROLES, VERSIONED_PATH
from magent.providers.request import RELAY, Request
from magent.providers.wire import find_wire

_NOTICES = {
    ALTERNATE_ROLES: "Going on with roles that take turns.",
    VERSIONED_PATH: "Trying /v1 at that address.",
}


def remedied(request: Request, remedies: Iterable[str]) -> Request:
    """A remedy is one of those named above, or else a parameter to leave out."""
    model = request.model
    for remedy in remedies:
        if remedy == VERSIONED_PATH:
            model = replace(model, url=addresses.versioned(model.url))
        elif remedy == ALTERNATE_ROLES:
            model = replace(model, facts=replace(model.facts, alternate_roles=True))
        else:
            unsupported = (*(model.facts.unsupported or ()), remedy)
            model = replace(model, facts=replace(model.facts, unsupported=unsupported))
    unsupported = model.facts.unsupported or ()
    return replace(
        request,
        model=model,
        temperature=None if "temperature" in unsupported else request.temperature,
        top_p=None if "top_p" in unsupported else request.top_p,
    )


def first_untried(request: Request, remedies: Iterable[str]) -> str | None:
    """The first of `remedies` that would change what is sent."""
    if request.model.api == RELAY:
        return None
    return next((r for r in remedies if _sent(remedied(request, [r])) != _sent(request)), None)


def notice(remedy: str) -> str:
    return _NOTICES.get(remedy, f"Going on without `{remedy}`.")


def _sent(request: Request) -> tuple[str, bytes]:
    body, _ = find_wire(request.model.api).encode(request)
    return request.model.url, b"".join(body)
