from tests.support.cli import magent

UNUSED = {
    "yaml",
    "logging.handlers",
    "magent.providers.sending.curl",
    "magent.providers.sending.relay",
    "magent.actions.doctor",
    "magent.definitions.manager",
}


def test_a_plain_turn_loads_no_feature_that_it_does_not_use(home, model, project, monkeypatch):
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    model.will("Hello.")
    result = magent("run", "Hi.", cwd=project)
    loaded = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert result.stdout == "Hello.\n" and "magent.providers.sending.sampler" in loaded
    assert not loaded & UNUSED
