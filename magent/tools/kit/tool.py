"""A tool is one typed function and a Struct of arguments. The rest is derived."""

import functools
import inspect
from collections.abc import Awaitable, Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any, Generic, Literal, Self, TypeVar

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import replace

from magent.config.errors import MagentError
from magent.content.text import decode_json
from magent.content.tools import Diff, ToolKind, ToolResult, ToolSpec
from magent.tools.kit.context import Call

# For a list of objects whose fields the model has just been told.
AS_ABOVE = Meta(description="As above", extra_json_schema={"repeated": True})
UNLISTED = Meta(extra_json_schema={"unlisted": True})  # it is taken, but not worth its bytes


class Arguments(Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    """A field named `path` is resolved before the rules see it. One named `command` is shell."""

    reason: str | None = None

    @property
    def paths(self) -> tuple[str, ...]:
        """Each file or folder that the rules and the hooks must be asked about."""
        path = getattr(self, "path", None)
        return () if path is None else (path,)

    def with_paths(self, real: Mapping[str, str]) -> Self:
        return replace(self, path=real[self.paths[0]]) if real else self


A = TypeVar("A", bound=Arguments)
Locality = Literal["local", "tramp-file", "project-process"]
Implementation = Callable[[A, Call], Awaitable[ToolResult]]
Preview = Callable[[A, Call], Awaitable[tuple[Diff, ...]]]


@dataclass(eq=False)
class Tool(Generic[A]):
    name: str
    run: Implementation[A]
    arguments: type[A]
    key: str  # the permission key
    kind: ToolKind
    locality: Locality
    subject: str | None = None  # the argument that a title shows
    preview: Preview[A] | None = None  # the changes to show when approval is needed
    read_only: bool = False
    needs_editor: bool = False

    def is_among(self, names: Collection[str]) -> bool:
        """Whether a list from the user holds this tool's name or its permission key."""
        return self.name in names or self.key in names

    @functools.cached_property
    def spec(self) -> ToolSpec:
        schema = msgspec.json.schema(self.arguments)
        description = " ".join((self.run.__doc__ or "").split())
        parameters = _plain(schema, schema["$defs"])
        if self.kind != "execute":  # only there is it shown to the user
            del parameters["properties"]["reason"]
        return ToolSpec(self.name, description, parameters)

    @functools.cached_property
    def _decoder(self) -> msgspec.json.Decoder[A]:
        return msgspec.json.Decoder(self.arguments, strict=False)

    def _decode(self, text: str) -> A:
        return decode_json(text, self._decoder)

    def parse(self, text: str) -> A:
        try:
            return self._decode(text.strip() or "{}")
        except msgspec.ValidationError as error:
            schema = msgspec.json.encode(self.spec.parameters).decode()
            raise MagentError(
                f"{error}. {self.name} takes: {schema}", "invalid_arguments"
            ) from None
        except msgspec.DecodeError as error:
            raise MagentError(
                f"The arguments are cut off or broken ({error}), so nothing ran. "
                "Send the call again, in smaller pieces if it is long.",
                "broken_arguments",
            ) from None


Tools = dict[str, Tool[Any]]  # by name


class RawArguments(Arguments, frozen=True):
    values: dict[str, Any]


class RawTool(Tool[RawArguments]):
    """Made at run time from a JSON schema. Rules match its name; its server checks the values."""

    def __init__(
        self, spec: ToolSpec, key: str, run: Implementation[RawArguments], **traits: Any
    ) -> None:
        super().__init__(spec.name, run, RawArguments, key, "other", "local", **traits)
        self.spec = spec

    def _decode(self, text: str) -> RawArguments:
        return RawArguments(decode_json(text, msgspec.json.Decoder(dict[str, Any])))


def tool(
    key: str, kind: ToolKind, locality: Locality, **traits: Any
) -> Callable[[Implementation[A]], Tool[A]]:
    """Make a Tool of a function. Its docstring is the description that the model reads."""

    def define(run: Implementation[A]) -> Tool[A]:
        arguments = next(iter(inspect.get_annotations(run).values()))
        return Tool(run.__name__, run, arguments, key, kind, locality, **traits)

    return define


def _plain(schema: dict[str, Any], definitions: dict[str, Any]) -> dict[str, Any]:
    """Reduce a schema to the few keywords that every provider takes, and that are worth bytes."""
    if "$ref" in schema:
        target = definitions[schema["$ref"].rpartition("/")[2]]
        return _plain({k: v for k, v in target.items() if k != "description"}, definitions)
    if "anyOf" in schema:
        first = next(s for s in schema["anyOf"] if s.get("type") != "null")
        return _plain(first | {k: v for k, v in schema.items() if k != "anyOf"}, definitions)
    plain = {"type": schema.get("type", "string")}
    plain |= {key: schema[key] for key in ("description", "enum", "required") if schema.get(key)}
    if items := schema.get("items"):
        plain["items"] = {"type": "object"} if "repeated" in schema else _plain(items, definitions)
    if "properties" in schema:
        fields = (pair for pair in schema["properties"].items() if "unlisted" not in pair[1])
        plain["properties"] = {name: _plain(field, definitions) for name, field in fields}
    return plain
