import pytest

from magent.workspace.revisions import revision_of

SHIFT_JIS = '# 表示機能\npath = "dir\\file"\n'.encode("cp932")


async def change(chat, project, data, tool, **arguments):
    (project / "a").write_bytes(data)
    result = await chat.use(tool, path="a", expected_revision=revision_of(data), **arguments)
    return result, (project / "a").read_bytes()


@pytest.mark.parametrize(
    ("data", "old", "new"),
    [
        (SHIFT_JIS, "\\", "/"),
        ("許功蓋\\".encode("big5"), "\\", "/"),
        ("\U00020000 2".encode("gb18030"), "2", "3"),
        ("表示 I".encode("iso2022_jp"), "I", "J"),
        ("café".encode("latin-1"), "caf", "thé"),
        ("ab".encode("utf-16"), "a", "c"),
    ],
)
async def test_an_edit_that_would_corrupt_a_file_is_refused(chat, project, data, old, new):
    edit = {"old_text": old, "new_text": new, "replace_all": True}
    result, after = await change(chat, project, data, "edit_file", **edit)
    assert after == data and ("UTF-8" in result.text or "UTF-16" in result.text)


@pytest.mark.parametrize("data", [SHIFT_JIS, "café".encode("latin-1"), "表示".encode("utf-16")])
async def test_a_rewrite_does_not_change_a_files_encoding(chat, project, data):
    result, after = await change(chat, project, data, "write_file", content="表示 café")
    assert result.error and after == data


async def test_ascii_in_such_a_file_can_still_be_edited(chat, project):
    _, after = await change(chat, project, SHIFT_JIS, "edit_file", old_text="dir\\", new_text="d/")
    assert after.decode("cp932") == '# 表示機能\npath = "d/file"\n'
