"""Pictures for a model. One that a provider refused would spoil every later request."""

import base64
import io

from magent.config.errors import MagentError
from magent.content.blocks import Image

MAX_BYTES = 3_750_000  # 5 MB as base64, the strictest provider's limit
_MAX_SIDE = 8_000
_ENDS = {"image/png": b"IEND\xaeB`\x82", "image/jpeg": b"\xff\xd9", "image/gif": b"\0;"}


def checked_image(data: bytes, kind: str) -> tuple[Image, int, int]:
    """The image, its width and its height."""
    import imagesize  # noqa: PLC0415

    if len(data) > MAX_BYTES:
        raise MagentError("This image is over 3.75 MB. Read a smaller copy.", "too_large")
    try:
        width, height = imagesize.get(io.BytesIO(data))
    except ValueError:
        width = height = 0
    if kind == "image/webp":
        is_whole = len(data) >= 8 + int.from_bytes(data[4:8], "little")
    else:
        is_whole = _ENDS[kind] in data
    if min(width, height) < 1 or not is_whole:
        raise MagentError(f"This {kind} file is damaged or cut short.", "binary")
    if max(width, height) > _MAX_SIDE:
        raise MagentError(
            f"This image is {width}x{height}, and the limit is {_MAX_SIDE} on a side. "
            "Read a smaller copy.",
            "too_large",
        )
    return Image(base64.b64encode(data).decode(), kind), width, height
