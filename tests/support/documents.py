"""Synthetic pictures and PDFs."""

import io
import struct
import zlib

import pypdf
from pypdf.generic import ContentStream, DictionaryObject, NameObject


def png(width, height, padding=b""):
    """A synthetic black picture."""

    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    header = b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 0, 0, 0, 0)
    pixels = b"IDAT" + zlib.compress(bytes((width + 1) * height))
    return b"\x89PNG\r\n\x1a\n" + b"".join(map(chunk, (header, pixels, b"IEND"))) + padding


def pdf_saying(text):
    def names(**fields):
        return DictionaryObject({NameObject(f"/{k}"): v for k, v in fields.items()})

    writer, buffer = pypdf.PdfWriter(), io.BytesIO()
    page, content = writer.add_blank_page(200, 200), ContentStream(None, None)
    font = names(Subtype=NameObject("/Type1"), BaseFont=NameObject("/Helvetica"))
    page[NameObject("/Resources")] = names(Font=names(F1=font))
    content.set_data(f"BT /F1 12 Tf 20 100 Td ({text}) Tj ET".encode())
    page.replace_contents(content)
    writer.write(buffer)
    return buffer.getvalue()
