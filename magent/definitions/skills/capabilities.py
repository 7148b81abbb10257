"""Capabilities add a skill to a turn when its context and its prompt both call for it."""

import os
import re
from collections.abc import Iterable
from typing import Literal

from msgspec import Struct

from magent.definitions.files.errors import DefinitionError
from magent.definitions.files.frontmatter import Document, parse
from magent.permissions.patterns import matches_path

State = Literal["active", "suggested", "hidden"]

SUGGESTED_FROM, ACTIVE_FROM = 2, 4
_POINTS = {"mode": 3, "feature": 2, "file": 2, "keyword": 1}
_PROMPT_SEARCHED = 8_000


class Capability(Struct, frozen=True):
    name: str
    title: str
    description: str
    family: str
    skills: tuple[str, ...]
    modes: tuple[str, ...]
    features: tuple[str, ...]
    files: tuple[str, ...]
    keywords: tuple[str, ...]
    disclosure: str
    risk: str
    path: str
    notes: str = ""
    source: bytes = b""


class Situation(Struct, frozen=True):
    """What a capability is scored against."""

    prompt: str
    modes: tuple[str, ...]
    features: frozenset[str]
    files: tuple[str, ...]
    root: str


class Activation(Struct, frozen=True):
    name: str
    state: State
    score: int
    matches: dict[str, str]  # by kind, the first trigger that matched
    reason: str


def read_capability(path: str, data: bytes) -> Capability:
    file = parse(data)
    name = file.word("name") or os.path.basename(os.path.dirname(path))
    if not (skills := file.words("capability-skills") or file.words("skills")):
        raise DefinitionError("it links no skill; name one in `capability-skills`")
    return capability_in(file, name, skills, path, notes=file.body, source=data)


def capability_in(
    file: Document,
    name: str,
    skills: tuple[str, ...],
    path: str,
    notes: str = "",
    source: bytes = b"",
) -> Capability:
    disclosure = file.word("disclosure").lower() or "suggested"
    if disclosure not in ("hidden", "suggested", "active"):
        raise DefinitionError(f"`disclosure` is hidden, suggested or active, not {disclosure!r}")
    return Capability(
        name=name,
        title=file.text("title") or name,
        description=file.text("description"),
        family=file.word("family") or file.word("source-name") or file.word("source") or "builtin",
        skills=skills,
        modes=file.words("modes"),
        # Every Emacs has the feature `emacs`, so it says nothing about the situation.
        features=tuple(feature for feature in file.words("features") if feature != "emacs"),
        files=file.words("files"),
        keywords=tuple(keyword.lower() for keyword in file.words("prompt-keywords")),
        disclosure=disclosure,
        risk=file.word("risk") or "low",
        path=path,
        notes=notes,
        source=source,
    )


def judge(
    capabilities: Iterable[Capability],
    situation: Situation,
    switched_off: dict[str, str],
    unusable: dict[str, str],
    most: int,
) -> list[Activation]:
    """A verdict on each, best first. The two maps give reasons, by the capability's name."""
    scored = [(capability, matches(capability, situation)) for capability in capabilities]
    scored.sort(key=lambda pair: (-_score(pair[1]), pair[0].name))
    verdicts, room = [], most
    for capability, matched in scored:
        name, score = capability.name, _score(matched)
        state: State = "suggested"
        if name in switched_off:
            state, reason = "hidden", switched_off[name]
        elif score < SUGGESTED_FROM:
            state, reason = "hidden", f"it scores under {SUGGESTED_FROM}"
        elif capability.disclosure != "active":
            state = "hidden" if capability.disclosure == "hidden" else "suggested"
            reason = f"its disclosure is {capability.disclosure}"
        elif "keyword" not in matched:
            reason = "the prompt has none of its keywords"
        elif score < ACTIVE_FROM:
            reason = f"it scores under {ACTIVE_FROM}"
        elif name in unusable:
            reason = unusable[name]
        elif not room:
            reason = f"{most} others rank higher"
        else:
            state, reason, room = "active", "the context and the prompt both match", room - 1
        verdicts.append(Activation(name, state, score, matched, reason))
    return verdicts


def matches(capability: Capability, situation: Situation) -> dict[str, str]:
    prompt, root = situation.prompt[:_PROMPT_SEARCHED].lower(), situation.root
    places = (*situation.files, root)
    candidates = {
        "mode": (mode for mode in capability.modes if mode in situation.modes),
        "feature": (each for each in capability.features if each in situation.features),
        "file": (g for g in capability.files if any(matches_path(g, p, root) for p in places)),
        "keyword": (word for word in capability.keywords if _says(prompt, word)),
    }
    return {kind: found for kind, each in candidates.items() if (found := next(each, None))}


def hinted_at(capabilities: Iterable[Capability], prompt: str) -> list[Capability]:
    """Those whose keywords occur at all. No other can be active, so a turn scores only these."""
    prompt = prompt[:_PROMPT_SEARCHED].lower()
    return [each for each in capabilities if any(map(prompt.__contains__, each.keywords))]


def _says(prompt: str, keyword: str) -> bool:
    return keyword in prompt and bool(re.search(rf"(?<!\w){re.escape(keyword)}(?!\w)", prompt))


def _score(matched: dict[str, str]) -> int:
    return sum(_POINTS[kind] for kind in matched)
