import itertools
import json
import re

import pytest

from tests.support.definitions import write, write_skill
from tests.support.model import Reply, call
from tests.support.wires import provider

CLEARED = "[Cleared."


@pytest.fixture(autouse=True)
def files(project):
    for n in range(60):
        write(project / f"f{n}.txt", f"line of file {n}, some forty characters\n" * 100)


def read(n):
    return call("read_file", path=f"f{n}.txt", source="disk")


async def use_window(chat, configure, window, **facts):
    configure(provider("openai-chat", chat.model.url, "small", context_window=window, **facts))
    await chat.ask("/model small/a")

    def counted(body):
        reply = replies.pop(0) if replies else Reply("Done.")
        reply.usage = {"prompt_tokens": len(json.dumps(body)) // 4, "completion_tokens": 20}
        return reply

    replies, chat.model.script = [], counted
    return replies


def cache_breaks(model):
    pairs = itertools.pairwise(request["messages"] for request in model.requests)
    return sum(after[: len(before)] != before for before, after in pairs)


async def test_a_short_task_keeps_every_result(chat, model, configure):
    (await use_window(chat, configure, 10**6)).extend(map(read, range(20)))
    await chat.ask()
    assert CLEARED not in str(model.messages())


async def test_old_results_go_in_rare_batches_and_stay_gone(chat, model, configure):
    (await use_window(chat, configure, 10**6)).extend(map(read, range(60)))
    await chat.ask("Read them all.")
    cleared = [CLEARED in text for text in model.results()]
    assert cleared == sorted(cleared, reverse=True) and cleared[0] and not any(cleared[-16:])
    assert 1 <= cache_breaks(model) <= 2
    before = model.messages()
    await chat.session.close()
    await chat.reopen()
    await chat.ask()
    assert model.messages()[:20] == before[:20]


async def test_old_results_go_even_if_the_server_counts_too_few_tokens(chat, model):
    replies = [read(n) for n in range(60)]
    for reply in replies:
        reply.usage = {"prompt_tokens": 10, "completion_tokens": 5}
    model.will(*replies)
    await chat.ask("Read them all.")
    assert CLEARED in model.results()[0]


async def test_a_filling_window_is_cleared_and_not_compacted(chat, model, configure):
    (await use_window(chat, configure, 20_000)).extend(map(read, range(30)))
    assert (await chat.ask("Read them all.")).status == "completed"
    assert all("tools" in request for request in model.requests)
    assert max(len(json.dumps(request)) // 4 for request in model.requests) < 16_000
    assert "Read them all." in model.messages("user")[0]["content"]
    assert CLEARED not in "".join(model.results()[-2:])


async def test_a_superseded_result_goes_before_older_ones(chat, model, configure):
    replies = await use_window(chat, configure, 24_000)
    replies += map(read, [0, *[1] * 5, *[2] * 5, *[3] * 5, 4, 5])
    await chat.ask()
    first = next(r for r in model.requests if CLEARED in str(r))
    results = [m["content"] for m in first["messages"] if m["role"] == "tool"]
    assert CLEARED not in results[0] and CLEARED in results[1]


async def test_a_commands_output_comes_back_without_running_it_again(chat, model, configure):
    replies = await use_window(chat, configure, 20_000)
    replies += [call("bash", command="seq 1000 1500"), *map(read, range(20))]
    await chat.ask()
    id = re.search(r"result_id=(\w+)", model.results()[0])[1]
    replies.append(call("read_tool_output", result_id=id))
    await chat.ask()
    assert CLEARED in model.results()[0] and "1234\n" in model.results()[-1]


async def test_instructions_and_skills_outlast_a_clearing(chat, model, configure, project):
    write(project / "sub/AGENTS.md", "Use tabs here.")
    write(project / "sub/a.txt", "a long line\n" * 150)
    skill = write_skill(project / ".agents/skills", "sweep", "Sweep well. " * 100)
    replies = await use_window(chat, configure, 20_000)
    replies += [call("read_file", path=path, source="disk") for path in ("sub/a.txt", str(skill))]
    replies += map(read, range(20))
    await chat.ask()
    assert CLEARED in model.results()[0] and "Use tabs here." in model.results()[0]
    assert "Sweep well." in model.results()[1]


async def test_a_model_that_signs_its_thinking_is_cleared_between_turns(chat, model, configure):
    (await use_window(chat, configure, 10**6, binds_thinking=True)).extend(map(read, range(60)))
    await chat.ask()
    assert cache_breaks(model) == 0
    await chat.ask()
    assert CLEARED in model.results()[0]
