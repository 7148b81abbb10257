import gzip
import re
import ssl
import subprocess

import psutil
import pytest

from magent.config.errors import MagentError
from magent.editor.origin import Origin
from magent.tools.web.snapshots import StoredPage, StoredPages
from tests.support.documents import pdf_saying
from tests.support.model import call
from tests.support.site import Page, Site
from tests.support.waiting import is_dead, until

PROSE = "A nursery owns the tasks that it starts, and waits for each of them to end. " * 8
ARTICLE = f"""<html><head><title>Nurseries</title><script>var hidden = 1</script></head><body>
<article><h1>Owning tasks</h1><p>{PROSE} See <a href="../more">the café</a>.</p>
<pre><code>async with nursery:
    work()</code></pre></article></body></html>"""


def at(site, path="/", host="docs.test"):
    return f"http://{host}:{site.server_port}{path}"


def page_id(result):
    return re.search(r"page-\w+", result.text)[0]


async def test_html_becomes_text_with_its_title_links_and_code(chat, site):
    site.pages["/a/b/c"] = Page(ARTICLE.encode("latin-1"), "text/html; charset=iso-8859-1")
    text = (await chat.use("web_open", url=at(site, "/a/b/c"))).text
    assert "Nurseries <http://docs.test" in text
    assert f"[the café]({at(site, '/a/more')})" in text
    assert "async with nursery:\n    work()" in text
    assert "hidden" not in text


@pytest.mark.parametrize(
    ("page", "expected"),
    [
        (Page(pdf_saying("Hello paper"), "application/octet-stream"), "[Page 1]\nHello paper"),
        (Page("<p>Just this</p>", "text/html"), "Just this"),
        (Page('{"a": "é\x1b[31m"}', "application/json; charset=nonsense"), '{"a": "é"}'),
        (Page(gzip.compress(b"unpacked"), headers={"content-encoding": "gzip"}), "unpacked"),
    ],
    ids=["pdf", "fragment", "json", "gzip"],
)
async def test_other_kinds_of_page_are_read(chat, site, page, expected):
    site.pages["/"] = page
    assert (await chat.use("web_open", url=at(site))).text.endswith(expected)


async def test_a_snapshot_is_paged_and_searched_after_the_page_changes(chat, site, home):
    site.pages["/"] = Page("x" * 9000 + "The Needle\nis here.")
    first = await chat.use("web_open", url=at(site))
    assert "next_start_character=8001" in first.text
    site.pages["/"] = Page("Gone.")
    assert page_id(await chat.use("web_open", url=at(site))) != page_id(first)

    found = await chat.use("web_find", page=page_id(first), pattern="needle is")
    assert "\n9005: " in found.text
    rest = await chat.use("web_open", url=page_id(first), start_character=9005)
    assert rest.text.endswith("\n\nNeedle\nis here.")
    assert (home / "sessions" / chat.session.id / "web" / page_id(first)).exists()
    assert len(site.visits) == 2


async def test_the_address_that_was_checked_is_the_one_connected_to(chat, site, resolver):
    site.pages["/"] = Page("Hello")
    await chat.use("web_open", url=at(site))
    assert resolver.asked == ["docs.test"]
    assert site.visits[0].headers["host"] == f"docs.test:{site.server_port}"
    assert "127.0.0.1" in chat.approvals[0].detail


@pytest.mark.parametrize("host", ["docs.test", "127.0.0.1", "2130706433", "127.1"])
async def test_a_rejected_loopback_address_is_never_visited(chat, site, host):
    chat.answer = "reject"
    assert (await chat.use("web_open", url=at(site, host=host))).error == "rejected"
    assert not site.visits


async def test_always_covers_one_site_and_a_redirect_away_from_it_asks_again(chat, site):
    with Site() as other:
        site.pages = {"/": Page("Hi"), "/go": Page(status=302, headers={"location": at(other)})}
        chat.answer = "always"
        await chat.use("web_open", url=at(site))
        chat.answer = "reject"
        assert (await chat.use("web_open", url=at(site, "/go"))).error == "rejected"
        assert [visit.path for visit in site.visits] == ["/", "/go"]
        assert len(chat.approvals) == 2
        assert not other.visits


async def test_the_certificate_must_match_the_name(chat, tmp_path, monkeypatch):
    pem = tmp_path / "site.pem"
    command = "openssl req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=docs.test"
    extra = ["-addext", "subjectAltName=DNS:docs.test", "-keyout", tmp_path / "key", "-out", pem]
    subprocess.run([*command.split(), *extra], check=True, capture_output=True)
    monkeypatch.setenv("SSL_CERT_FILE", str(pem))
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(pem, tmp_path / "key")
    with Site(tls) as site:
        site.pages["/"] = Page("Secure")
        good = await chat.use("web_open", url=f"https://docs.test:{site.server_port}/")
        bad = await chat.use("web_open", url=f"https://other.test:{site.server_port}/")
    assert good.text.endswith("Secure")
    assert "CERTIFICATE_VERIFY_FAILED" in bad.text


BOMB = gzip.compress(bytes(21 * 2**20), 1)


@pytest.mark.parametrize(
    ("page", "error"),
    [
        (Page(status=404), "http_status"),
        (Page(status=302, headers={"location": "/"}), "redirects"),
        (Page(status=302, headers={"location": "file:///notes.txt"}), "invalid_url"),
        (Page(status=302, headers={"location": "http://docs.test:port"}), "network"),
        (Page(BOMB, headers={"content-encoding": "gzip"}), "too_large"),
        (Page(BOMB[:50], headers={"content-encoding": "gzip"}), "network"),
        (Page(b"\x89PNG\0", "image/png"), "unreadable"),
        (Page(b"%PDF-1.4 broken", "application/pdf"), "unreadable"),
        (Page("<html><body><script>app()</script></body></html>", "text/html"), "unreadable"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
async def test_a_bad_page_is_a_failed_result(chat, site, page, error):
    site.pages["/"] = page
    assert (await chat.use("web_open", url=at(site))).error == error


async def test_bad_arguments_are_failed_results(chat, site):
    for url in ("file:///notes.txt", "docs.test", "http://", at(site, host="me:pw@docs.test")):
        assert (await chat.use("web_open", url=url)).error == "invalid_url"
    assert (await chat.use("web_open", url="http://nowhere.invalid/")).error == "no_host"
    for page in ("page-0123456789", "page-/../../../config.toml"):
        assert (await chat.use("web_find", page=page, pattern="model")).error == "not_found"
    assert not site.visits


async def test_a_stalled_page_times_out(chat, site):
    site.pages["/"] = Page("Half", hang=True)
    await chat.session.attach(chat, Origin(settings={"web_timeout": 0.3}))
    assert (await chat.use("web_open", url=at(site))).error == "timeout"


async def test_an_abort_kills_the_extractor(chat, site):
    def extractor():
        children = psutil.Process().children()
        return next((c for c in children if not is_dead(c.pid) and at(site) in c.cmdline()), None)

    site.pages["/"] = Page(f"<html><body>{f'<p>{PROSE}</p>' * 3000}</body></html>", "text/html")
    chat.model.will(call("web_open", url=at(site)))
    ticket = chat.submit("Read it.")
    process = await until(extractor)
    process.suspend()
    chat.session.abort()
    assert (await ticket.outcome).status == "interrupted"
    await until(lambda: is_dead(process.pid))


def test_the_oldest_snapshots_go_when_the_quota_is_passed(tmp_path):
    snapshots = StoredPages(tmp_path, quota=150)
    old, new = (snapshots.add_page("u", b"\n" + letter * 100) for letter in (b"a", b"b"))
    assert snapshots.page(new.id) == new
    with pytest.raises(MagentError, match="Call web_open"):
        snapshots.page(old.id)


def test_a_match_across_the_edge_of_a_search_window_is_found_once():
    page = StoredPage("", "", "", "." * (2**17 - 3) + "a (b) c")
    assert list(page.matches("A (B)")) == [(2**17 - 3, 2**17 + 2)]
