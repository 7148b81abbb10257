import base64
import json
import random
import textwrap
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from magent.content.credentials import Masker, MaskingStream

TOKEN = "ghp_" + "MadeUp" * 6
BODY = textwrap.wrap(base64.b64encode(random.Random(1).randbytes(200)).decode(), 64)
KEY_LINES = ["-----BEGIN RSA PRIVATE " + "KEY-----", *BODY, "-----END RSA PRIVATE " + "KEY-----"]
KEY = "\n".join(KEY_LINES) + "\n"
VALUE = "m4deUp9v4lu3xYz1"
MASKER = Masker(
    {"SERVICE_TOKEN": VALUE, "SECRET_NAME": "my-app-secret-v2", "AUTH_SOCK": "/run/a1b2"}
)
SAMPLES = [
    (f"token = '{TOKEN}'", [TOKEN[4:]]),
    (f"https://{TOKEN}@example.org/r.git", [TOKEN[4:]]),
    (json.dumps(f"first\n{TOKEN}"), [TOKEN[4:]]),
    ("sk-ant-api03-" + "MadeUp12" * 10, ["MadeUp12"]),
    ("id=AKIA" + "MADEUP22" * 2, ["MADEUP22"]),
    ("postgres://app:m4de@up@db/app", ["m4de", "up@db"]),
    ("redis://:MadeUpWord@cache:6379", ["MadeUpWord"]),
    (f"Authorization: Bearer {VALUE}", [VALUE]),
    (KEY, BODY),
    (KEY.replace("\n", "\r\n"), BODY),
    (json.dumps({"private_key": KEY}), BODY),
    (textwrap.indent(KEY, "    "), BODY),
    (textwrap.indent(KEY, "+"), BODY),
    (textwrap.indent(KEY, "-"), BODY),
    ("".join(f'  "{line}\\n" +\n' for line in KEY_LINES), BODY),
    ("".join(f"{n:6}\t{line}\n" for n, line in enumerate(KEY_LINES, 1)), BODY),
    ("".join(f"conf/a.pem:{n}:{line}\n" for n, line in enumerate(KEY_LINES, 1)), BODY),
    (KEY.replace("-\n", "-\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES,00\n\n", 1), BODY),
    ("\n".join(KEY_LINES[:3]), BODY),
]


@pytest.mark.parametrize(("text", "secrets"), [*SAMPLES, ("\n".join(KEY_LINES[2:]), BODY)])
def test_a_credential_is_masked_and_lines_stay_where_they_are(text, secrets):
    masked = MASKER.text(text)
    assert "<masked:" in masked and not any(secret in masked for secret in secrets)
    assert masked.count("\n") == text.count("\n") and MASKER.text(masked) == masked


@pytest.mark.parametrize(
    "text",
    [
        "from huggingface_hub import hf_hub_download; npm_config_registry = 1",
        "ssh://git@example.org:22/r.git https://example.org:8080/@scope/name",
        "postgres://user:password@host f'://{user}:{word}@{host}' ://a:$PASS@h ://a:%s@h",
        "password = read_password(); token: str = request.token; api_key='changeme'",
        ".sk-fading-circle-with-a-rather-long-class-name task-0123456789012345678901234567890123",
        "AKIAIOSFODNN7EXAMPLE ghp_short my-app-secret-v2 /run/a1b2",
        f'if line == "{KEY_LINES[0]}":\n    parseThePrivateKeyBlock(line)\n',
        "\n".join(["-----BEGIN CERTIFICATE-----", *BODY, "-----END CERTIFICATE-----"]),
    ],
)
def test_ordinary_text_is_untouched(text):
    assert MASKER.text(text) == text


def test_the_standard_library_reads_as_it_is():
    sources = (path.read_bytes() for path in Path(json.__file__).parents[1].glob("*.py"))
    assert all(MASKER.mask(source) is source for source in sources)


@given(st.sampled_from(SAMPLES), st.integers(1, 70))
def test_a_stream_is_masked_alike_however_it_is_cut(sample, size):
    data, stream = f"before\n{sample[0]}\nand after".encode(), MaskingStream(MASKER)
    pieces = [stream.feed(data[start : start + size]) for start in range(0, len(data), size)]
    assert b"".join(pieces) + stream.rest() == MASKER.mask(data)


def test_a_stream_does_not_hold_back_ordinary_output():
    assert MaskingStream(MASKER).feed(b"tests/test_a.py ....") == b"tests/test_a.py ...."
