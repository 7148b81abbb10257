"""Has `gptel-request` make a request, for backends that Magent cannot speak to itself."""

import msgspec

from magent.content.ids import new_id
from magent.content.messages import AssistantMessage, Ending
from magent.content.usage import Usage
from magent.editor.gptel import NextProgress, Progress, StartRelay
from magent.editor.protocol import Editor, EditorError
from magent.providers.failures import ProviderError, Trouble, http_refusal
from magent.providers.history import Exchange, Part, encode_body
from magent.providers.request import Listener, Request
from magent.providers.tuning import merged
from magent.providers.wire import Json, new_call

_TROUBLES: dict[str, Trouble] = {"editor_gone": "passing", "editor_busy": "silent"}
_CUT_OFF = ("length", "max_tokens", "incomplete")


async def relay(
    request: Request, listener: Listener, idle: float, editor: Editor
) -> AssistantMessage:
    start, text, reasoning = _start(request), "", ""
    try:
        await editor.ask(start, idle)
        while True:
            progress = await editor.ask(NextProgress(start.id), idle)
            if progress.reasoning:
                reasoning += progress.reasoning
                listener.reasoning(progress.reasoning)
            if progress.text:
                text += progress.text
                listener.text(progress.text)
            if progress.done:
                return _reply(text, reasoning, progress)
    except EditorError as error:
        words = f"nothing arrived for {idle:g} s" if error.code == "editor_busy" else str(error)
        raise ProviderError(words, trouble=_TROUBLES.get(error.code)) from None


def _start(request: Request) -> StartRelay:
    body, _ = encode_body(request, {}, "history", _user, _exchange)
    history: list[dict[str, str]] = []
    for entry in msgspec.json.decode(b"".join(body))["history"]:
        if history and (kind := next(iter(entry))) != "name" and kind in history[-1]:
            history[-1][kind] += f"\n\n{entry[kind]}"  # gptel would join them with nothing between
        else:
            history.append(entry)
    return StartRelay(
        id=new_id(),
        backend=request.model.name.partition("/")[2].removesuffix(f":{request.model.id}"),
        model=request.model.id,
        system=request.system,
        history=history,
        tools=msgspec.json.encode(request.tools).decode(),
        params=msgspec.json.encode(merged({"top_p": request.top_p}, request.fields)).decode(),
        temperature=request.temperature,
        max_tokens=request.model.facts.max_output_tokens,
    )


def _user(parts: list[Part]) -> Json:
    return {"prompt": "\n\n".join(part for part in parts if isinstance(part, str))}


def _exchange(exchange: Exchange) -> list[Json]:
    calls = [
        {"name": e.call.name, "id": e.call.id, "arguments": e.arguments, "result": e.text}
        for e in exchange.calls
    ]
    return [{"response": exchange.said}, *calls] if exchange.said else calls


def _reply(text: str, reasoning: str, end: Progress) -> AssistantMessage:
    if end.error is not None:
        if not end.status:
            raise ProviderError(end.error, trouble="passing")
        raise http_refusal(end.status, end.error)
    usage = None
    if tokens := end.tokens:  # gptel counts cache reads apart from its input, and writes within it
        read = tokens.get("cached", 0)
        usage = Usage(tokens.get("input", 0) + read, tokens.get("output", 0), read)
    calls = tuple(new_call(call["name"], call["arguments"], call["id"]) for call in end.calls)
    ending: Ending = "length" if (end.stop_reason or "").lower() in _CUT_OFF else "stop"
    return AssistantMessage(text, reasoning=reasoning, calls=calls, ending=ending, usage=usage)
