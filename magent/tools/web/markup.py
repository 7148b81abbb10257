"""HTML as light Markdown. No I/O.

Libraries that find a page's article drop code examples from reference pages, and those that
write strict Markdown escape `snake_case`, which a search would then miss.
"""

import contextlib
import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import urljoin

from lxml import etree  # type: ignore[import-untyped]

_UNSEEN = ("head", "script", "style", "template", "svg", "nav", "select")
_BLOCKS = "p div ul ol dl table section article blockquote header footer aside summary figure form"
_AROUND = {
    **dict.fromkeys(_BLOCKS.split(), ("\n\n", "\n\n")),
    **{f"h{level}": (f"\n\n{'#' * level} ", "\n\n") for level in range(1, 7)},
    **dict.fromkeys(("br", "hr", "dt", "dd"), ("\n", "")),
    **dict.fromkeys(("td", "th"), (" ", " |")),
    "tr": ("\n|", ""),
    "li": ("\n- ", ""),
    "code": ("`", "`"),
    "sup": ("^", ""),
}


def read_html(page: bytes, encoding: str | None, url: str) -> tuple[str, str]:
    """The title and the text. Without `encoding`, the page's own <meta> decides."""
    parser = etree.HTMLParser(encoding=encoding, remove_comments=True, huge_tree=True)
    if (root := etree.fromstring(page, parser)) is None:
        return "", ""
    title = root.findtext(".//title") or ""
    base = _absolute(next(iter(root.xpath("//base/@href")), ""), url) or url
    etree.strip_elements(root, *_UNSEEN, with_tail=False)
    mains = root.findall(".//main")
    text = _render(mains[0], base) if len(mains) == 1 else ""
    return title, text or _render(root, base)


def _render(root: Any, base: str) -> str:
    parts: list[str] = []
    prose: list[str] = []
    for piece, is_code in _pieces(root, base):
        if is_code:
            parts += [_tidy(prose), piece]
            prose = []
        else:
            prose.append(piece)
    return "\n\n".join(filter(None, [*parts, _tidy(prose)]))


def _pieces(root: Any, base: str) -> Iterator[tuple[str, bool]]:
    walk = etree.iterwalk(root, events=("start", "end"))
    for event, element in walk:
        before, after = _marks(element, base)
        if event == "end":
            yield after + _collapsed(element.tail if element is not root else ""), False
        elif element.tag == "pre":
            walk.skip_subtree()
            yield _code_block(element), True
        else:
            yield before + _collapsed(element.text or element.get("alt")), False


def _marks(element: Any, base: str) -> tuple[str, str]:
    href = element.get("href", "#") if element.tag == "a" else "#"
    if href.startswith("#") or not (target := _absolute(href, base)):
        return _AROUND.get(element.tag, ("", ""))
    in_signature = element.getparent().tag == "code"  # where links would bury the code
    is_icon = not (element.text or len(element))
    return ("", "") if in_signature or is_icon else ("[", f"]({target})")


def _code_block(pre: Any) -> str:
    for line_break in pre.iter("br"):
        line_break.tail = "\n" + (line_break.tail or "")
    for line in pre.iter("div"):  # some highlighters make one for each line
        if not ("".join(line.itertext()) + (line.tail or "")).count("\n"):
            line.tail = "\n" + (line.tail or "")
    return "```\n" + "".join(pre.itertext()).strip("\n") + "\n```"


def _absolute(href: str, base: str) -> str | None:
    with contextlib.suppress(ValueError):
        if (target := urljoin(base, href.strip())).startswith(("http://", "https://")):
            return target
    return None


def _collapsed(text: str | None) -> str:
    return re.sub(r"\s+", " ", text or "")


def _tidy(prose: list[str]) -> str:
    text = "\n".join(" ".join(line.split()) for line in "".join(prose).split("\n"))
    return re.sub(r"\n{3,}", "\n\n", re.sub(r"(?m)^-\n+", "- ", text)).strip()
