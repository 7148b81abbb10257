"""Requests that go through curl, as some of gptel's backends need."""

import socket

import psutil
import pytest
import trio

from magent.content.blocks import Text
from magent.content.messages import UserMessage
from magent.providers.failures import ProviderError
from magent.providers.request import Model, Request
from magent.providers.sending.retries import Patience
from magent.providers.sending.sampler import Sampler
from tests.support.model import Reply
from tests.support.waiting import until
from tests.support.wires import Heard, refused

KEY = 'a "quoted" \\ key'


async def ask(url, *options, heard=None, text="Hi.", program="curl"):
    command = (program, "--noproxy", "*", *options)
    model = Model(
        "a/b", "b", "openai-chat", f"{url}/chat/completions", {"x-key": KEY}, curl=command
    )
    request = Request(model, "", [UserMessage((Text(text),))])
    return await Sampler().sample(request, heard or Heard(), Patience(30, 0, 0), print, None)


async def test_a_large_body_and_the_users_options_arrive_whole(model):
    text = "é\n" * 600_000
    assert (await ask(model.url, "-H", "x-team: a", text=text)).text == "Done."
    assert model.messages()[0]["content"] == text
    assert (model.headers[0]["x-key"], model.headers[0]["x-team"]) == (KEY, "a")


async def test_a_refusal_keeps_its_status_and_shows_no_secret(model):
    model.will(refused("Bad token secret-of-curl", 403))
    with pytest.raises(ProviderError, match="HTTP 403: Bad token <key>"):
        await ask(model.url, "-H", "Authorization: Bearer secret-of-curl")


async def test_text_streams_and_a_cancel_ends_curl(model):
    model.will(Reply("Stalling", hang=True))
    heard = Heard()
    async with trio.open_nursery() as nursery:
        nursery.start_soon(lambda: ask(model.url, heard=heard))
        await until(lambda: heard.said == "Stalling")
        (curl,) = (child for child in psutil.Process().children() if child.name() == "curl")
        assert "quoted" not in str(curl.cmdline())
        nursery.cancel_scope.cancel()
    assert not curl.is_running()


async def test_what_curl_cannot_do_is_named(model):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        with pytest.raises(ProviderError, match="Is the server running"):
            await ask(f"http://127.0.0.1:{unheard.getsockname()[1]}")
    with pytest.raises(ProviderError, match="--made-up"):
        await ask(model.url, "--made-up")
    with pytest.raises(ProviderError, match="cannot run no-curl"):
        await ask(model.url, program="no-curl")
