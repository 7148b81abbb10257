"""Files whose bytes are a poor thing to read: PDFs and notebooks."""

import json
import re

import trio

from magent.config.errors import MagentError
from magent.tools.web.fetch import Download
from magent.tools.web.pages import extract

PDF_SIGNATURE = b"%PDF-"
_PDF_SECONDS = 60
_OUTPUTS = re.compile(
    rb'^([ \t]+)("outputs": \[|"attachments": \{|"widgets": \{)\r?\n((?:\1[ \t].*\n)+)', re.M
)


async def pdf_text(path: str, data: bytes) -> bytes:
    with trio.move_on_after(_PDF_SECONDS):
        titled = await extract(Download(path, "application/pdf", "", data))
        return titled.partition(b"\n")[2]
    raise MagentError(f"Reading {path} took over {_PDF_SECONDS} s.", "timeout")


def without_outputs(notebook: bytes) -> bytes:
    """Its outputs become empty lines, so that the rest keeps its numbers and can be edited."""

    def emptied(block: re.Match[bytes]) -> bytes:
        return block[1] + block[2] + b" (left out)\n" + b"\n" * block[3].count(b"\n")

    if b"\n" in notebook.strip():
        return _OUTPUTS.sub(emptied, notebook)
    try:  # it was saved as one line
        whole = json.loads(notebook)
        for cell in whole["cells"]:
            cell.update({key: "(left out)" for key in ("outputs", "attachments") if cell.get(key)})
        return json.dumps(whole, ensure_ascii=False).encode(errors="replace")
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return notebook
