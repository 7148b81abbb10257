"""A program that turns a download into text. Parsers can hang or swell, so it runs apart.

    python -m magent.tools.web.extractor URL MEDIA_TYPE CHARSET < body

It prints a line with the title and then the text, or a reason and exits with 1.
"""

import codecs
import contextlib
import io
import re
import resource
import sys

from magent.config.errors import MagentError
from magent.content.text import one_line, plain_output
from magent.tools.web.markup import read_html

MAX_CHARACTERS = 10_000_000
_MAX_MEMORY = 2 * 2**30


def extract(body: bytes, url: str, media_type: str, charset: str) -> tuple[str, str]:
    """The title and the text."""
    if media_type == "application/pdf" or body.startswith(b"%PDF-"):
        return _from_pdf(body)
    unlabelled_html = not media_type and body.lstrip().startswith(b"<")
    if media_type in ("text/html", "application/xhtml+xml") or unlabelled_html:
        return _from_html(body, charset, url)
    text = _decode(body, charset)
    if "\0" in text[:8000] or media_type.startswith(("image/", "audio/", "video/")):
        raise MagentError(f"It is {media_type or 'binary'}, not HTML, text or PDF.")
    return "", text


def _decode(body: bytes, charset: str) -> str:
    try:
        return body.removeprefix(codecs.BOM_UTF8).decode(charset or "utf-8", "replace")
    except LookupError:
        return _decode(body, "utf-8")


def _from_html(body: bytes, charset: str, url: str) -> tuple[str, str]:
    text = _decode(body, charset)
    if not charset and "\ufffd" in text and re.search(rb"(?i)charset\s*=", body[:2048]):
        return read_html(body, None, url)
    return read_html(text.encode(), "utf-8", url)


def _from_pdf(body: bytes) -> tuple[str, str]:
    import pypdf  # noqa: PLC0415

    try:
        reader = pypdf.PdfReader(io.BytesIO(body))
        pages = enumerate((page.extract_text() for page in reader.pages), 1)
        text = "\n\n".join(f"[Page {number}]\n{text}" for number, text in pages if text.strip())
        return str((reader.metadata and reader.metadata.title) or ""), text
    except pypdf.errors.PyPdfError as error:
        raise MagentError(f"The PDF is damaged or locked ({error}).") from None


def main() -> int:
    with contextlib.suppress(ValueError, OSError):  # macOS has no such limit
        resource.setrlimit(resource.RLIMIT_AS, (_MAX_MEMORY, _MAX_MEMORY))
    try:
        title, text = extract(sys.stdin.buffer.read(), *sys.argv[1:])
        if not text.strip():
            raise MagentError("It has no text. Scripts are not run, and scans are not read.")
        if len(text) > MAX_CHARACTERS:
            raise MagentError(f"It has more than {MAX_CHARACTERS:,} characters.")
    except MagentError as error:
        sys.stdout.buffer.write(plain_output(str(error)).encode())
        return 1
    sys.stdout.buffer.write(plain_output(f"{one_line(title, 200)}\n{text}").encode())
    return 0


if __name__ == "__main__":
    sys.exit(main())
