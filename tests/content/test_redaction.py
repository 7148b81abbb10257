import pytest
from hypothesis import given
from hypothesis import strategies as st

from magent.content.redaction import Redactor, UnsafeData, mask_secrets, secret_values


@pytest.mark.parametrize(
    "text",
    [
        "DB_PASSWORD=hunter2",
        "PGPASSWORD=hunter2",
        '{"accessToken": "hunter2 and more"}',
        "x-api-key: hunter2",
        "Authorization: Basic hunter2",
        "curl -H 'X: Bearer hunter2hunter2'",
        "postgres://me:hunter2@db/app",
        "sk-ant-hunter2hunter2",
        "eyJhunter2.hunter2.hunter2",
        "-----BEGIN OPENSSH PRIVATE KEY-----\nhunter2",
        "hunter2\n-----END RSA PRIVATE KEY-----",
    ],
)
def test_values_and_key_shapes_are_masked(text):
    assert "hunter2" not in mask_secrets(text)


@pytest.mark.parametrize(
    "text",
    [
        "main.c:3: unexpected token",
        "Author: me",
        "if token == other:",
        "tokenizer = 3",
        "API_KEY=...",
    ],
)
def test_a_mere_mention_is_not_masked(text):
    assert mask_secrets(text) == text


@pytest.mark.parametrize(
    "text",
    [
        "my password is hunter2",
        "hunter2" * 5,
        "wJalrXUtnFEMI/hunter2/bPxRfiCYEXAMPLEKEY",
        "pass\x1b[0mword hunter2",
    ],
)
def test_the_redactor_also_drops_mentions_and_random_strings(text):
    assert "hunter2" not in Redactor().text(text)


def test_commits_uuids_and_paths_are_kept():
    text = f"{'a1' * 20} 123e4567-e89b-12d3-a456-426614174000 /usr/lib/python3/site/packages/x86/a"
    assert Redactor().text(text) == text


def test_the_longest_root_wins_and_only_whole_names_match():
    redactor = Redactor({"$HOME": "/home/me", "$PROJECT": "/home/me/app/", "$TMP": "/"})
    assert redactor.text("/home/me/app/a /home/me/apple /home/mel") == (
        "$PROJECT/a $HOME/apple /home/mel"
    )


def test_variables_are_secret_by_name():
    variables = {"GH_TOKEN": "a", "MY_KEY": "b", "PATH": "c", "GIT_AUTHOR_NAME": "d"}
    assert secret_values(variables) == ["a", "b"]


def test_cycles_and_live_objects_are_refused():
    cycle = []
    cycle.append(cycle)
    for value in (cycle, {"file": object()}):
        with pytest.raises(UnsafeData):
            Redactor().data(value)


PLANTED = st.sampled_from([{"secret": ["hunter2"]}, "token=hunter2", {"hunter2-known": 1}])
NESTED = st.recursive(
    PLANTED, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner)
)


@given(NESTED)
def test_no_nesting_hides_a_secret(value):
    assert "hunter2" not in str(Redactor(known=["hunter2-known"]).data(value))
