import json
import re
import textwrap
from pathlib import Path

import pytest

from magent.content.credentials import SIGNS, Masker, MaskingStream
from tests.support.credentials import BODY, KEY, KEY_LINES, TOKEN, VALUE

MASKER = Masker(
    {"SERVICE_TOKEN": VALUE, "SECRET_NAME": "my-app-secret-v2", "AUTH_SOCK": "/run/a1b2"}
)
MARGINS = [
    "// ",
    "< ",
    "app-1  | ",
    "conf/a.pem-",
    "^1a2b3c4 (Someone 2026-01-02 10:00:00 +0000 1) ",
]
PASSWORDS = ["MadeUp#Word9", "Made/MadeUp9", "$MadeUp9!x", "%40MadeUp9x"]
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
    *((textwrap.indent(KEY, margin), BODY) for margin in MARGINS),
    (KEY.replace("\n", "$\n"), BODY),
    (str(KEY.splitlines(keepends=True)), BODY),
    (f"next=a%3D{TOKEN}", [TOKEN[4:]]),
    *((f"postgres://app:{word}@db/app", ["MadeUp"]) for word in PASSWORDS),
    ("postgres://me@example.org:MadeUpWord@db/app", ["MadeUp"]),
    ("postgres:\\/\\/app:MadeUpWord@db\\/app", ["MadeUp"]),
    ("postgres://db/app?user=app&password=MadeUpWord", ["MadeUp"]),
    ("https://MadeUp" + "0123456789abcdef" * 2 + "@example.org/r.git", ["MadeUp"]),
]
TAILS = [(textwrap.indent("\n".join(KEY_LINES[2:]), margin), BODY) for margin in ["", *MARGINS]]


@pytest.mark.parametrize(("text", "secrets"), [*SAMPLES, *TAILS])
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
        "docker://alpine:3.18@sha256:abcd https://oauth2:YOUR_TOKEN@example.org ://u:****@db",
        "http://localhost:8080,admin@example.org http://host:port/u/a@b ?password=$PASSWORD",
        "file://C:/app/node_modules/@types/node https://token:#{token}@example.org",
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


@pytest.mark.parametrize("size", [1, 7, 50])
@pytest.mark.parametrize("sample", SAMPLES)
def test_a_stream_is_masked_alike_however_it_is_cut(sample, size):
    data, stream = f"before\n{sample[0]}\nand after".encode(), MaskingStream(MASKER)
    pieces = [stream.feed(data[start : start + size]) for start in range(0, len(data), size)]
    assert b"".join(pieces) + stream.rest() == MASKER.mask(data)


def test_a_stream_does_not_hold_back_ordinary_output():
    assert MaskingStream(MASKER).feed(b"tests/test_a.py ....") == b"tests/test_a.py ...."


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("DB_PASSWORD", "x7!Kq9#mZ2$vL8@p"),
        ("AWS_SECRET_ACCESS_KEY", "/MadeUp7Kq9mZ2vL8pXw3Rt5Yb1Nc6Hd4Fg0JsAa"),
        ("MYSQL_PWD", VALUE),
        ("GH_PAT", VALUE),
        ("X_TOKEN", "qzjxkvbwpfmgythdlcnrsaeuoi"),
    ],
)
def test_a_random_value_of_a_secret_variable_is_masked(name, value):
    assert Masker({name: value}).text(f"{name}={value}").startswith(f"{name}=<masked:value:")


@pytest.mark.parametrize("text", [text for text, _ in SAMPLES])
def test_a_line_with_a_credential_has_a_sign_of_one(text):
    signs = "|".join([*SIGNS, *MASKER.secret_signs])
    assert all(re.search(signs, line) for line in text.split("\n") if MASKER.text(line) != line)
