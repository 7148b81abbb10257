"""Listing and changing grants, for `/grants` and `magent grants` alike."""

from magent.config.errors import MagentError
from magent.config.settings import Settings
from magent.content.text import printable
from magent.permissions import audit
from magent.permissions.grants import Grant, Grants


def carry_out(words: list[str], grants: Grants, settings: Settings) -> str:
    """Do what `words` say, such as `revoke 2 3`, and return the list as it then stands."""
    match words:
        case [] | ["list"]:
            pass
        case ["keep" | "revoke" as verb, *numbers]:
            chosen = _chosen(numbers, grants.listed())
            (grants.keep if verb == "keep" else grants.revoke)(*chosen)
            event: audit.AuditEvent = "grant-kept" if verb == "keep" else "approval-cleared"
            for grant in chosen:
                fields = {"perm_key": grant.key, "session_id": grants.session_id}
                audit.write(grants.paths, settings, grants.scope, event, **fields)
        case _:
            raise MagentError("Say `list`, `keep` or `revoke`.", "invalid")
    kept = grants.of_project()
    rows = (
        f"{number:>3}  {'project' if grant in kept else 'session'}  {printable(str(grant))}"
        for number, grant in enumerate(grants.listed(), 1)
    )
    return "\n".join(rows) or "There are no grants."


def _chosen(words: list[str], listed: list[Grant]) -> list[Grant]:
    numbered = {str(number): grant for number, grant in enumerate(listed, 1)}
    if words == ["all"]:
        return listed
    if not words or not set(words) <= set(numbered):
        raise MagentError("Name grants by their numbers in the list, or say `all`.", "invalid")
    return [numbered[word] for word in words]
