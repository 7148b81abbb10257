import pytest

from magent.config.errors import SettingsError
from magent.config.settings import SettingsFile

MISTAKES = {
    'modle = "a/b"': "`modle` is not a setting. Did you mean `model`?",
    'providers.a.baseurl = "x"': "`providers.a.baseurl` is not a setting. Did you mean `base_url`?",
    "[providers.a]\nbash_timeout = 5": "Move `bash_timeout` above the first [table].",
    "[[hooks.after_edit]]\nzzz = 1": "Remove it, or use one of command, tools, files, timeout.",
    'permissions.bash = "alow"': '`permissions.bash` is "alow". Use one of "allow", "ask", "deny".',
    'permissions.bash.ls = "ok"': '`permissions.bash.ls` is "ok". Use one of',
    'providers.a.api = "openai"': '"openai-chat"',
    'bash_timeout = "5"': "`bash_timeout`: Expected a number, got a quoted string.",
    'providers.a.models.b.context_window = "8k"': "b.context_window`: Expected a whole number, got",
    "bash_timeout = 0": "`bash_timeout`: Expected a number > 0.0.",
    "\nmodel = a/b": "(at line 2, column 9). Text needs double quotes.",
    'model =\xa0"a/b"': "(at line 1, column 8). Replace the no-break space there.",
    "model = “a/b”": "Replace the left double quotation mark there.",
    "[mcp_servers.a]": "needs either `command` or `url`",
    "a = " + "[" * 5000: "nested too deeply",
}


@pytest.mark.parametrize("text", MISTAKES, ids=lambda text: text[:30])
def test_a_mistake_is_named_with_its_cure(tmp_path, text):
    path = tmp_path / "config.toml"
    path.write_text(text)
    with pytest.raises(SettingsError) as caught:
        SettingsFile(path).current()
    assert str(caught.value).startswith(f"Fix {path}: ") and MISTAKES[text] in str(caught.value)


@pytest.mark.parametrize(("encoding", "line"), [("utf-16", 1), ("latin-1", 2)])
def test_another_encoding_is_named(tmp_path, encoding, line):
    (tmp_path / "config.toml").write_text('\nsystem_prompt = "café"', encoding)
    with pytest.raises(SettingsError, match=f"line {line} is not UTF-8"):
        SettingsFile(tmp_path / "config.toml").current()


def test_a_bad_override_is_not_blamed_on_the_file(tmp_path):
    with pytest.raises(SettingsError, match=r"^Fix the Emacs option .*`bash_timeout`"):
        SettingsFile(tmp_path / "config.toml").current({"bash_timeout": -1})
