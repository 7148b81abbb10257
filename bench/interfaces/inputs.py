"""The Python library's own source and Magent's manual, so that no input was made for the timing."""

import argparse
import io
import re
import sysconfig
from pathlib import Path

import pypdf
from pypdf.generic import ContentStream, DictionaryObject, NameObject

from tests.support.data import ROOT


def text_of(files, size):
    """Whole lines of `files`, over and over, up to `size` characters."""
    text = "".join(file.read_text(errors="replace") for file in sorted(files))
    return (text * (size // len(text) + 1))[:size].rpartition("\n")[0] + "\n"


def source(size):
    return text_of(Path(sysconfig.get_path("stdlib")).glob("[a-z]*.py"), size)


def prose(size):
    return text_of((ROOT / "docs").glob("*.md"), size)


def modules(count):
    text = Path(argparse.__file__).read_text()[:3000]
    return {f"m{n}.py": f"number = {n}\n{text}\n" for n in range(count)}


def chunks(text):
    return [text[start : start + 16] for start in range(0, len(text), 16)]


def pdf(pages):
    def entries(**fields):
        return DictionaryObject({NameObject(f"/{key}"): value for key, value in fields.items()})

    writer, data = pypdf.PdfWriter(), io.BytesIO()
    font = entries(Subtype=NameObject("/Type1"), BaseFont=NameObject("/Helvetica"))
    lines = re.sub(r"[^\w\n.,]", " ", prose(pages * 5000), flags=re.ASCII).splitlines()
    for number in range(pages):
        page, content = writer.add_blank_page(595, 842), ContentStream(None, None)
        page[NameObject("/Resources")] = entries(Font=entries(F1=font))
        shown = "".join(f"({line}) ' " for line in lines[number * 50 :][:50])
        content.set_data(f"BT /F1 10 Tf 14 TL 40 800 Td {shown}ET".encode())
        page.replace_contents(content)
    writer.write(data)
    return data.getvalue()
