from tests.support.cli import magent


def test_magent_models_shows_what_is_usable_and_why(home, model):
    shown = magent("models").stdout
    assert "yes: TEST_KEY is set" in shown and "no: OPENAI_API_KEY is not set" in shown
    assert "New sessions use test/scripted, from config.toml" in shown
    assert "secret-test-key" not in shown and not model.requests


def test_with_no_model_the_message_has_the_lines_to_type(home, project):
    (home / "config.toml").unlink()
    result = magent("run", "Hi.", cwd=project)
    assert result.returncode == 2
    assert "export ANTHROPIC_API_KEY=" in result.stderr and "--model ollama/" in result.stderr
