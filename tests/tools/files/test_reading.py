import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from magent.content.credentials import Masker
from magent.tools.files.paging import Pager
from tests.support.documents import pdf_saying
from tests.support.driven_emacs import revision

SOURCE = "import a\n\ndef first():\n    return 1\n\ndef second():\n    return 2\n"


async def read(chat, path="a.py", **more):
    return await chat.use("read_file", path=path, source="disk", **more)


async def test_parts_are_ranges_and_definitions_with_their_numbers(chat, project):
    (project / "a.py").write_bytes(b"\xef\xbb\xbf" + SOURCE.replace("\n", "\r\n").encode())
    result = await read(chat, parts="first, 1,-1,secnd")
    assert result.text.split("\n") == [
        f"[revision={revision(project / 'a.py')[:8]} total_lines=7]",
        "1\timport a",
        "3\tdef first():",
        "4\t    return 1",
        "7\t    return 2",
        "[No definition of secnd. There are: second.]",
    ]
    assert (await read(chat, parts="90-99")).error == "not_found"
    assert (await read(chat, "missing", parts="1")).error == "not_found"


async def test_a_page_is_2000_lines_and_shrinks_with_the_window(chat, project, home):
    (project / "a.py").write_text("a line of some length\n" * 3000)
    assert "next_start_line=2001]" in (await read(chat)).text
    config = home / "config.toml"
    small = '"TEST_KEY", models.scripted.context_window = 32_000'
    config.write_text(config.read_text().replace('"TEST_KEY"', small))
    assert len((await read(chat)).text) < 16_000
    assert "No room for lines" in (await read(chat, parts="1-")).text


@pytest.mark.parametrize("indent", [1, None])
async def test_a_notebook_is_read_without_its_outputs(chat, project, indent):
    cell = {"outputs": [{"data": {"image/png": "QUJD" * 50_000}}], "source": ["plot(x)"]}
    (project / "a.ipynb").write_text(text := json.dumps({"cells": [cell]}, indent=indent))
    shown = (await read(chat, "a.ipynb")).text
    assert len(shown) < 300 and revision(project / "a.ipynb")[:8] in shown
    number = text.count("\n", 0, text.index("plot(x)")) + 1
    assert any(row.startswith(f"{number}\t") and "plot(x)" in row for row in shown.split("\n"))


async def test_a_pdf_is_read_as_text(chat, project):
    (project / "a.pdf").write_bytes(pdf_saying("Hello there"))
    assert (await read(chat, "a.pdf")).text.endswith("1\t[Page 1]\n2\tHello there")
    (project / "a.pdf").write_bytes(b"%PDF-1.4 cut short")
    assert (await read(chat, "a.pdf")).error == "unreadable"


async def test_a_command_gives_the_revisions_of_what_it_only_printed(chat, project):
    (project / "src").mkdir()
    for name in ("src/a.py", "src/b.py", "src/.env"):
        (project / name).write_text(SOURCE)
    result = await chat.use("bash", command="cd src; sed -n 1p a.py .env; sed -i 1d b.py")
    assert result.text == f"import a\n\n[src/a.py revision={revision(project / 'src/a.py')[:8]}]"


async def test_a_huge_line_is_cut_and_can_be_paged(chat, project):
    (project / "a.js").write_text("€" * 700_000 + "needle" + "y" * 1000)
    first = await chat.use("read_file", path="a.js", source="disk")
    assert len(first.text) < 22_000 and "next_start_column=64000" in first.text
    found = await chat.use("grep", pattern="needle")
    assert len(found.text) < 500 and "€needley" in found.text
    column = int(re.search(r"column (\d+)", found.text)[1])
    page = await chat.use("read_file", path="a.js", source="disk", start_column=column)
    assert page.text.endswith("]\n1\tneedle" + "y" * 1000)


@given(st.lists(st.text("ab€", max_size=4)), st.integers(1, 9), st.integers(1, 9), st.data())
def test_a_page_is_the_same_however_the_bytes_arrive(lines, start, count, data):
    text = "".join(f"{line}\n" for line in lines).encode()
    size = data.draw(st.integers(1, len(text) + 1))
    pager = Pager(start, 1, count, Masker(), 8_000)
    for offset in range(0, len(text), size):
        pager.feed(text[offset : offset + size])
    assert pager.page().text == "\n".join(lines[start - 1 : start - 1 + count])
    assert pager.page().total_lines == len(lines)


async def test_a_live_buffer_needs_emacs(chat):
    result = await chat.use("read_file", path="a", source="live-buffer")
    assert result.error == "no_editor" and "source=disk" in result.text
