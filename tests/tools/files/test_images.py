import base64

import pytest

from tests.support.documents import png


async def test_an_image_is_known_by_its_content(chat, project):
    (project / "shot.txt").write_bytes(png(3, 2))
    result = await chat.use("read_file", path="shot.txt", source="disk")
    assert result.text.startswith("[image/png 3x2 ")
    assert [base64.b64decode(image.data) for image in result.images] == [png(3, 2)]


@pytest.mark.parametrize(
    ("data", "error"),
    [
        pytest.param(png(3, 2)[:40], "binary", id="cut short"),
        pytest.param(b"\xff\xd8\xff\xe0\0\x10JFIF\0", "binary", id="only a header"),
        pytest.param(b"\x7fELF\0", "binary", id="no image"),
        pytest.param(png(9000, 1), "too_large", id="too wide"),
        pytest.param(png(1, 1, bytes(4_000_000)), "too_large", id="too heavy"),
    ],
)
async def test_an_image_that_a_provider_would_refuse_is_not_sent(chat, project, data, error):
    (project / "a.png").write_bytes(data)
    result = await chat.use("read_file", path="a.png", source="disk")
    assert (result.error, result.images) == (error, ())
