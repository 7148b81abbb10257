import pytest

from magent.config import stamps
from magent.config.errors import SettingsError
from magent.config.settings import SettingsFile


def test_each_edit_is_seen_at_once(tmp_path):
    path = tmp_path / "config.toml"
    file = SettingsFile(path)
    assert file.current().model is None
    for name in "abcdef":
        path.write_text(f'model = "a/{name}"')
        assert file.current().model == f"a/{name}"
    path.unlink()
    assert file.current().model is None


def test_an_old_file_fails_each_time_until_it_is_mended(tmp_path, monkeypatch):
    monkeypatch.setattr(stamps, "_CLOCK_TICK_NS", 0)
    path = tmp_path / "config.toml"
    path.write_text("model = 1")
    file = SettingsFile(path)
    for _ in range(2):
        with pytest.raises(SettingsError):
            file.current()
    (tmp_path / "new").write_text('model = "a/b"')
    (tmp_path / "new").replace(path)
    assert file.current().model == "a/b"


def test_no_client_decides_whether_other_agents_files_are_used(tmp_path):
    file = SettingsFile(tmp_path / "config.toml")
    assert file.current({"use_other_agents_files": False}).use_other_agents_files
