"""Markdown as Org. Whatever the text holds, nothing in the result can run."""

import re
from collections.abc import Iterator

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

_BREAK = "\u200b"  # the zero-width space, which is Org's own escape character
_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
_EMPHASIS = {"strong": "*", "em": "/", "s": "+"}
# Inline source blocks and calls, links, macros, diary expressions, export snippets, citations.
_ACTIVE = re.compile(
    r"(?<=src)(?=_)|(?<=call)(?=_)|(?<=\[)(?=\[|cite)|(?<=\{)(?=\{\{)|(?<=%)(?=%\()|(?<=@)(?=@)",
    re.I,
)
_RUNNABLE_LINK = re.compile(r":(?:(?<=elisp:|shell:)|(?<=file\+sys:))", re.I)
_STRUCTURAL = re.compile(r"^(?=[ \t]*([#:|]|\*+(\s|$)))", re.M)


def markdown_to_org(text: str, level: int) -> str:
    """`text` as the body of a heading at `level`."""
    return "\n\n".join(_blocks(SyntaxTreeNode(_MARKDOWN.parse(text)), level))


def org_line(text: str) -> str:
    return _inert(" ".join(text.split()))


def org_example(text: str) -> str:
    """An example block: unlike a source block, it cannot be evaluated."""
    text = _RUNNABLE_LINK.sub(f"{_BREAK}:", text.replace("\r", "").removesuffix("\n"))
    escaped = re.sub(r"^([ \t]*)(?=,*(\*|#\+|%%\(|&%%\())", r"\1,", text, flags=re.M)
    return f"#+begin_example\n{escaped.replace('<%%', f'<%{_BREAK}%')}\n#+end_example"


def _inert(text: str) -> str:
    return _RUNNABLE_LINK.sub(f"{_BREAK}:", _ACTIVE.sub(_BREAK, text))


def _blocks(parent: SyntaxTreeNode, level: int) -> Iterator[str]:
    for node in parent.children:
        match node.type:
            case "heading" if parent.is_root:
                yield f"{'*' * (level + int(node.tag[1]))} {' '.join(_inline(node).split())}"
            case "fence" | "code_block":
                yield org_example(node.content)
            case "blockquote":
                yield "\n".join(["#+begin_quote", *_blocks(node, level), "#+end_quote"])
            case "bullet_list" | "ordered_list":
                yield "\n".join(_items(node, level))
            case "table":
                head, *rows = (_row(row) for part in node.children for row in part.children)
                yield "\n".join([head, "|-", *rows])
            case "hr":
                yield "-----"
            case _:
                yield _STRUCTURAL.sub(_BREAK, _inline(node))


def _items(node: SyntaxTreeNode, level: int) -> Iterator[str]:
    for item in node.children:
        bullet = f"{item.info}. " if node.type == "ordered_list" else "- "
        yield bullet + "\n".join(_blocks(item, level)).replace("\n", "\n" + " " * len(bullet))


def _row(row: SyntaxTreeNode) -> str:
    cells = (" ".join(_inline(cell).split()).replace("|", "\\vert{}") for cell in row.children)
    # A cell that starts like a formula would be evaluated when the table is next aligned.
    return f"| {' | '.join(re.sub(r'^(?=:?=)', _BREAK, cell) for cell in cells)} |"


def _inline(node: SyntaxTreeNode) -> str:
    """Escaped as a whole, since harmless pieces can join into something that is not."""
    links: list[str] = []
    text = _inert(_pieces(node, links))
    return re.sub("\0", lambda _: links.pop(0), text)  # the parser lets no other NUL through


def _pieces(node: SyntaxTreeNode, links: list[str]) -> str:
    if node.type in ("link", "image"):
        target = str(node.attrs.get("href") or node.attrs.get("src") or "")
        label = " ".join(child.content for child in node.walk() if not child.children)
        if not re.fullmatch(r"https?://[^][\\\s]+", target):
            return f"{label} ({target})"
        links.append(f"[[{target}][{org_line(re.sub(r'[][]', '', label) or target)}]]")
        return "\0"
    if node.type in ("softbreak", "hardbreak"):
        return "\n"
    if node.type == "code_inline":
        return f"~{node.content}~"
    inner = "".join(_pieces(child, links) for child in node.children)
    mark = _EMPHASIS.get(node.type, "")
    return f"{mark}{inner}{mark}" if node.children or node.type != "text" else node.content
