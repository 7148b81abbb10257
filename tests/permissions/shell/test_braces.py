import subprocess

import pytest

from magent.permissions.shell.syntax import parse_line


@pytest.mark.parametrize("word", ["a/{b,c}.py", "test{,_html}.py", "{,a}", "-{n,i}", "{1..3,a}"])
def test_plain_braces_give_the_words_that_bash_gives(word):
    line = parse_line(f"printf '%s\\n' {word}")
    printed = subprocess.check_output(["bash", "-c", line.text], text=True)
    assert not line.unclear and list(line.commands[0].words[2:]) == printed.split()


@pytest.mark.parametrize("line", ["{ls,a}", "ls {1..3}", "ls {a,{b,c}}", "ls {a,*}", "ls {~,a}"])
def test_other_braces_are_unclear(line):
    assert parse_line(line).unclear
