import json
import re

import pytest

from magent.config.web import BUILT_IN_SOURCES
from magent.editor.origin import Origin
from magent.tools.web.search_formats import build_request
from tests.support.site import Page

KEY = "synthetic-search-key"
RESULTS = json.dumps({"results": [{"title": "Trio", "url": "http://a.test/", "content": None}]})


@pytest.fixture
def choose(chat, site):
    """Make the test's own server the search source."""

    async def source(key=None, **table):
        table = {"api_key_env": "SEARCH_KEY"} | table
        table |= {} if "command" in table else {"url": f"{site.url}/search?mkt=en"}
        settings = {"web_search_source": "own", "search_sources": {"own": table}}
        environment = chat.runtime.environment | ({"SEARCH_KEY": key} if key else {})
        await chat.session.attach(chat, Origin(environment=environment, settings=settings))

    return source


def test_the_built_in_sources_need_no_key():
    bing, tavily = (build_request(BUILT_IN_SOURCES[n], "a&b", 5, "") for n in ("bing", "tavily"))
    assert str(bing.url) == "https://www.bing.com/search?format=rss&mkt=en-US&q=a%26b"
    assert tavily.headers["x-tavily-access-mode"] == "keyless"
    assert "authorization" not in tavily.headers


async def test_a_feed_gives_results_whose_references_open(chat, site, choose):
    link = f"http://docs.test:{site.server_port}/one"
    item = f"<item><title>A &amp; B</title><link>{link}</link><description>Hi</description></item>"
    site.pages = {"/search": Page(f"<rss><channel>{item * 3}</channel></rss>"), "/one": Page("One")}
    await choose(api="rss")
    text = (await chat.use("web_search", query="é & ü", max_results=2)).text
    assert text.count(f"] A & B\n{link}\nHi") == 2
    assert site.visits[0].query == {"mkt": "en", "q": "é & ü"}
    assert not chat.approvals
    opened = await chat.use("web_open", url=re.search(r"result-\w+", text)[0])
    assert opened.text.endswith("One")


@pytest.mark.parametrize("body", ["<html>Prove that you are human</html>", "", "<rss>"])
async def test_a_reply_that_is_no_feed_is_an_error(chat, site, choose, body):
    site.pages["/search"] = Page(body)
    await choose(api="rss")
    assert (await chat.use("web_search", query="trio")).error == "bad_reply"


async def test_an_empty_feed_is_a_success(chat, site, choose):
    site.pages["/search"] = Page("<rss><channel/></rss>")
    await choose(api="rss")
    result = await chat.use("web_search", query="trio")
    assert (result.text, result.error) == ("No results.", None)


async def test_searxng_is_asked_for_json(chat, site, choose):
    site.pages["/search"] = Page(RESULTS)
    await choose(api="searxng")
    assert "Trio" in (await chat.use("web_search", query="trio")).text
    assert site.visits[0].query["format"] == "json"


async def test_a_key_reaches_its_service_and_nothing_else(chat, site, choose, home):
    site.pages["/search"] = Page(RESULTS)
    await choose(KEY, api="tavily")
    assert "Trio" in (await chat.use("web_search", query="trio")).text
    assert site.visits[0].headers["authorization"] == f"Bearer {KEY}"
    assert json.loads(site.visits[0].body)["query"] == "trio"

    site.pages["/search"] = Page(f"The key {KEY} is wrong", status=401)
    assert "401 Unauthorized. The key [key] is" in (await chat.use("web_search", query="x")).text
    assert (await chat.use("bash", command='echo "<$SEARCH_KEY>"')).text == "<>\n"
    stored = (path.read_bytes() for path in home.rglob("*") if path.is_file())
    assert not any(KEY.encode() in data for data in (*stored, *chat.model.bodies))


async def test_a_program_can_be_a_source(chat, choose):
    script = """printf '{"results": [{"url": "u", "title": "%s %s"}]}' "$MAGENT_QUERY" """
    await choose(KEY, command=["sh", "-c", script + '"${#SEARCH_KEY}"'])
    assert f"$(echo hi) {len(KEY)}\nu" in (await chat.use("web_search", query="$(echo hi)")).text


async def test_an_unknown_source_names_the_known_ones(chat):
    await chat.session.attach(chat, Origin(settings={"web_search_source": "typo"}))
    assert "one of bing, tavily" in (await chat.use("web_search", query="trio")).text
