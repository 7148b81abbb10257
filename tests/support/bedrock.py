"""Synthetic replies in Bedrock's binary event stream."""

import json
import struct
import zlib

from tests.support.model import Reply
from tests.support.wires import SIGNATURE, THOUGHT

HEADERS = {"content-type": "application/vnd.amazon.eventstream"}


def frame(name, payload, kind="event"):
    fields = {f":{kind}-type": name, ":content-type": "application/json", ":message-type": kind}
    headers = b"".join(
        bytes([len(field)]) + field.encode() + struct.pack(">BH", 7, len(value)) + value.encode()
        for field, value in fields.items()
    )
    body = json.dumps(payload, ensure_ascii=False).encode()
    lengths = struct.pack(">II", len(headers) + len(body) + 16, len(headers))
    start = lengths + zlib.crc32(lengths).to_bytes(4) + headers + body
    return start + zlib.crc32(start).to_bytes(4)


def converse(text="", calls=(), thinks=False, stop="end_turn"):
    """Each call is (id, name, arguments)."""
    thought = [
        {"reasoningContent": {"text": THOUGHT}},
        {"reasoningContent": {"signature": SIGNATURE}},
    ]
    blocks = [(None, thought if thinks else []), (None, [{"text": text}])]
    for id, name, arguments in calls:
        written = json.dumps(arguments)
        pieces = [{"toolUse": {"input": piece}} for piece in (written[:5], written[5:])]
        blocks.append(({"toolUse": {"toolUseId": id, "name": name}}, pieces))
    frames = [frame("messageStart", {"role": "assistant"})]
    for index, (start, deltas) in enumerate(blocks):
        place = {"contentBlockIndex": index}
        frames += [frame("contentBlockStart", place | {"start": start})] if start else []
        frames += [frame("contentBlockDelta", place | {"delta": delta}) for delta in deltas]
        frames.append(frame("contentBlockStop", place))
    usage = {"inputTokens": 60, "cacheReadInputTokens": 40, "outputTokens": 10}
    frames += [frame("messageStop", {"stopReason": stop}), frame("metadata", {"usage": usage})]
    return Reply(raw=b"".join(frames), headers=dict(HEADERS))
