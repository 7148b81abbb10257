"""What /context prints."""

from collections.abc import Sequence

from msgspec import json

from magent.content.tools import ToolSpec
from magent.definitions.prompt.assembly import Layer


def layers_table(layers: Sequence[Layer], tools: Sequence[ToolSpec]) -> str:
    rows = [(each.name, each.source, len(each.text.encode())) for each in layers]
    rows.append(("tools", f"{len(tools)} definitions", len(json.encode(tools))))
    rows.append(("total", "without the conversation", sum(size for _, _, size in rows)))
    lines = (f"| {name} | {_cell(source)} | {size:,} |" for name, source, size in rows)
    return "\n".join(("| Layer | Source | Bytes |", "|---|---|--:|", *lines))


def _cell(text: str) -> str:
    return " ".join(text.split()).replace("|", r"\|")
