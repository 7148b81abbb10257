"""A web server on loopback, and the synthetic things that it serves."""

import contextlib
import io
import tarfile
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit


@dataclass
class Page:
    body: bytes | str = b""
    type: str = "text/plain"
    status: int = 200
    headers: dict[str, str] = field(default_factory=dict)
    hang: bool = False  # the last byte never comes


@dataclass
class Visit:
    path: str
    query: dict[str, str]
    headers: dict[str, str]
    body: bytes


class Site(ThreadingHTTPServer):
    block_on_close = False

    def __init__(self, tls=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.pages, self.visits = {}, []
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url, headers = urlsplit(self.path), {k.lower(): v for k, v in self.headers.items()}
        sent = self.rfile.read(int(headers.get("content-length", 0)))
        self.server.visits.append(Visit(url.path, dict(parse_qsl(url.query)), headers, sent))
        page = self.server.pages.get(url.path, Page(status=404))
        body = page.body.encode() if isinstance(page.body, str) else page.body
        self.send_response(page.status)
        length = len(body) + page.hang
        for header in {"content-type": page.type, "content-length": length, **page.headers}.items():
            self.send_header(*header)
        with contextlib.suppress(ConnectionError):
            self.end_headers()
            self.wfile.write(body)
            if page.hang:
                self.rfile.read()

    do_POST = do_GET

    def log_message(self, *_):
        pass


def skill_text(name, body="Do it well."):
    return f"---\nname: {name}\ndescription: Use when: testing {name}\nlicense: MIT\n---\n{body}\n"


def tarball(files, *odd_members):
    """An archive as GitHub makes them: one top folder, and the commit in a header."""
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz", pax_headers={"comment": "c0ffee"}) as archive:
        for path, text in files.items():
            member = tarfile.TarInfo(f"tools-HEAD/{path}")
            member.size, member.mode = len(text), 0o775 if path.endswith(".sh") else 0o664
            archive.addfile(member, io.BytesIO(text.encode()))
        for member in odd_members:
            archive.addfile(member)
    return Page(buffer.getvalue(), "application/x-gzip")
