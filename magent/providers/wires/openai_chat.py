"""OpenAI Chat Completions, as that API and its many imitators speak it. No I/O."""

from typing import Any

import msgspec
from msgspec import Raw, Struct

from magent.content.blocks import as_text
from magent.content.ids import new_id
from magent.content.messages import AssistantMessage, Ending, Message, ToolUse, UserMessage
from magent.content.text import decode_json
from magent.content.tools import NOT_RUN, ToolCall
from magent.content.usage import Usage
from magent.providers.request import HttpRequest, Listener, Model, ProviderError, Request

_ENDINGS: dict[str | None, Ending] = {"length": "length", "content_filter": "refusal"}


def encode(request: Request) -> HttpRequest:
    model = request.model
    body: dict[str, Any] = {
        "model": model.id,
        "stream": True,
        "stream_options": {"include_usage": True},
    }
    if request.tools:
        body["tools"] = [{"type": "function", "function": tool} for tool in request.tools]
    body["messages"] = [
        {"role": "system", "content": request.system},
        *map(_encoded, request.messages),
    ]
    headers = {"authorization": f"Bearer {model.key}"} if model.key else {}
    return HttpRequest(f"{model.base_url}/chat/completions", headers, msgspec.json.encode(body))


def _encoded(message: Message) -> Raw:
    if __name__ not in message.encodings:
        message.encodings[__name__] = Raw(msgspec.json.encode(_message(message)))
    encoded: Raw = message.encodings[__name__]
    return encoded


def _message(message: Message) -> dict[str, Any]:
    match message:
        case UserMessage():
            return {"role": "user", "content": "\n\n".join(map(as_text, message.blocks))}
        case ToolUse():
            content = (message.result or NOT_RUN).for_model()
            return {"role": "tool", "tool_call_id": message.call.id, "content": content}
        case AssistantMessage():
            fields: dict[str, Any] = {"role": "assistant"}
            if message.text.strip():
                fields["content"] = message.text
            if message.calls:
                fields["tool_calls"] = [_call(call) for call in message.calls]
            return fields


def _call(call: ToolCall) -> dict[str, Any]:
    try:
        msgspec.json.decode(call.arguments, type=dict)
        arguments = call.arguments
    except (msgspec.DecodeError, RecursionError):
        arguments = "{}"  # some servers parse the history, and fail on broken JSON for ever after
    function = {"name": call.name, "arguments": arguments}
    return {"id": call.id, "type": "function", "function": function}


class _Function(Struct):
    name: str | None = None
    arguments: str | None = None


class _Fragment(Struct):
    index: int | None = None
    id: str | None = None
    function: _Function | None = None


class _Delta(Struct):
    content: str | None = None
    refusal: str | None = None
    reasoning: str | None = None
    reasoning_content: str | None = None
    tool_calls: list[_Fragment] | None = None


class _Choice(Struct):
    delta: _Delta | None = None
    finish_reason: str | None = None


class _Usage(Struct):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None


class _Chunk(Struct):
    choices: list[_Choice] | None = None
    usage: _Usage | None = None
    error: Any = None


_CHUNK = msgspec.json.Decoder(_Chunk)


class _OpenCall(Struct):
    provider_id: str
    name: str = ""
    arguments: list[str] = []


class Decoder:
    """Feed it the data of each event, then ask for the reply."""

    def __init__(self, model: Model, listener: Listener) -> None:
        self._model, self._listener = model, listener
        self._text: list[str] = []
        self._reasoning: list[str] = []
        self._calls: list[_OpenCall] = []
        self._at_index: dict[int | None, _OpenCall] = {}
        self._finish: str | None = None
        self._usage: Usage | None = None
        self._refused = self._done = False

    def feed(self, data: str) -> None:
        if data == "[DONE]":
            self._done = True
            return
        chunk = decode_json(data, _CHUNK)
        if error := chunk.error:
            raise ProviderError(str(error.get("message", error) if type(error) is dict else error))
        if usage := chunk.usage:
            self._usage = Usage(usage.prompt_tokens or 0, usage.completion_tokens or 0)
        if chunk.choices:
            self._finish = chunk.choices[0].finish_reason or self._finish
            if delta := chunk.choices[0].delta:
                self._take(delta)

    def reply(self) -> AssistantMessage:
        if not (self._done or self._finish) or self._finish == "error":
            raise ProviderError("the stream ended before the reply did")
        return AssistantMessage(
            text="".join(self._text),
            reasoning="".join(self._reasoning),
            calls=tuple(
                ToolCall(new_id(), call.name, "".join(call.arguments), call.provider_id)
                for call in self._calls
            ),
            ending="refusal" if self._refused else _ENDINGS.get(self._finish, "stop"),
            model=self._model.name,
            usage=self._usage,
        )

    def _take(self, delta: _Delta) -> None:
        if thought := delta.reasoning_content or delta.reasoning:
            self._reasoning.append(thought)
            self._listener.reasoning(thought)
        if text := delta.content or delta.refusal:
            self._refused |= bool(delta.refusal)
            self._text.append(text)
            self._listener.text(text)
        for fragment in delta.tool_calls or ():
            function = fragment.function or _Function()
            call = self._call_for(fragment, function)
            self._at_index[fragment.index] = self._at_index[None] = call
            call.name = call.name or function.name or ""
            call.arguments.append(function.arguments or "")

    def _call_for(self, fragment: _Fragment, function: _Function) -> _OpenCall:
        """A new id opens a call. Otherwise follow the index or, with none, the latest call."""
        call = self._at_index.get(fragment.index)
        if call and fragment.id and fragment.id != call.provider_id:
            call = next((known for known in self._calls if known.provider_id == fragment.id), None)
        elif call and not fragment.id and function.name and _starts_anew(call, function):
            call = None
        if not call:
            call = _OpenCall(fragment.id or "")
            self._calls.append(call)
        return call


def _starts_anew(call: _OpenCall, function: _Function) -> bool:
    """With no id to go by: a named fragment that follows complete arguments is another call."""
    if call.name and call.name != function.name:
        return True
    try:
        msgspec.json.decode("".join(call.arguments), type=Raw)
    except msgspec.DecodeError:
        return False
    return bool(function.arguments)
