import io
import json

import pypdf
import pytest
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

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
    writer, content, data = pypdf.PdfWriter(), DecodedStreamObject(), io.BytesIO()
    page = writer.add_blank_page(200, 200)
    content.set_data(b"BT /F1 12 Tf 10 10 Td (Hello there) Tj ET")
    page.replace_contents(content)
    page[NameObject("/Resources")] = DictionaryObject(
        {NameObject("/Font"): DictionaryObject({NameObject("/F1"): _helvetica()})}
    )
    writer.write(data)
    (project / "a.pdf").write_bytes(data.getvalue())
    assert (await read(chat, "a.pdf")).text.endswith("1\t[Page 1]\n2\tHello there")
    (project / "a.pdf").write_bytes(b"%PDF-1.4 cut short")
    assert (await read(chat, "a.pdf")).error == "unreadable"


def _helvetica():
    names = {"/Type": "/Font", "/Subtype": "/Type1", "/BaseFont": "/Helvetica"}
    return DictionaryObject({NameObject(key): NameObject(value) for key, value in names.items()})


async def test_a_command_gives_the_revisions_of_what_it_only_printed(chat, project):
    (project / "src").mkdir()
    for name in ("src/a.py", "src/b.py", "src/.env"):
        (project / name).write_text(SOURCE)
    result = await chat.use("bash", command="cd src; sed -n 1p a.py .env; sed -i 1d b.py")
    assert result.text == f"import a\n\n[src/a.py revision={revision(project / 'src/a.py')[:8]}]"
