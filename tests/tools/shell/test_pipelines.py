import subprocess

import pytest

from magent.tools.shell.pipelines import Stages


async def test_an_earlier_stage_that_fails_is_named_and_is_no_error(chat):
    result = await chat.use("bash", command="(echo oops >&2; exit 3) | cat; false 2>&1 | tail -1")
    assert result.error is None
    assert result.text == (
        "oops\n"
        "\n[In a pipeline, `(echo oops >&2; exit 3)` exited with status 3.]"
        "\n[In a pipeline, `false 2>&1` exited with status 1.]"
    )


@pytest.mark.parametrize(
    "line",
    [
        "sh <<END | cat\nexit 3\nEND",
        "cd . && sh - <<'END' 2>&1 | tail -3\nexit 3\nEND",
        "time sh -c 'exit 3' | cat",
        "found=$(sh -c 'exit 3' | cat)",
    ],
)
async def test_a_failed_stage_is_named_wherever_it_stands(chat, line):
    assert "` exited with status 3.]" in (await chat.use("bash", command=line)).text


@pytest.mark.parametrize("line", ["seq 200000 | grep -q 5 && echo found", "yes found | head -1"])
async def test_a_reader_that_has_had_enough_is_no_failure(chat, line):
    result = await chat.use("bash", command=line)
    assert (result.text, result.error) == ("found\n", None)


@pytest.mark.parametrize(
    "line",
    [
        "false | true; echo ${PIPESTATUS[@]} $?",
        "set -o pipefail; (exit 4) | cat; echo $?",
        "set -e; f() { false; echo no; }; f | cat; echo end",
        "cd / && pwd 2>&1 | cat; pwd",
        "! false | true; echo $?",
        "echo a >/dev/null b | cat",
        "echo 'a | b' \"$(echo c | tr c d)\" `echo e | cat` | cat",
        "cat <<END | tr a b\na | a\nEND",
        "cat <<END >/dev/null && echo x | cat\n$(echo a | cat)\nEND",
        "for n in 1 2; do echo $n | cat; done | sort -r",
        "case a in a|b) echo yes | cat ;; esac",
        "echo one \\\n  | cat |\n  cat # a | b",
        "{ echo a; echo b >&2; } |& sort",
        "trap 'echo bye' EXIT; echo é | cat; exit 3",
        "A=1 env | grep -c ^A=; printf 'no end\\0' | cat",
        "f() { echo a | cat; }; declare -f f",
        "echo $((1|2)); [[ a =~ a|b ]] && echo a | cat",
        "exec >/dev/null; false | cat",
        'false; echo "status $?" | cat; echo a b; echo $_ | cat',
        'false | true; echo "${PIPESTATUS[@]}" | cat',
        "sleep 20 & jobs -p | wc -l; kill $!",
        "trap 'echo x' INT; trap | cat",
        "(set -ex; echo a | :) 2>&1 | sort",
        "trap 'echo ERR' ERR; set -E; false | cat",
        "ls nope 2>&1 >/dev/null |& wc -l",
        "TIMEFORMAT=timed; time { echo a; echo b; } | cat; time ! false | cat",
        "cat <<END |\na\nEND\nwc -l",
    ],
)
def test_a_watched_line_does_what_it_does_unwatched(line):
    output = bytearray()
    stages = Stages(line, output.extend)
    plain, watched = (
        subprocess.run(["bash", "-c", text], stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        for text in (line, stages.script)
    )
    for byte in watched.stdout:
        stages.feed(bytes([byte]))
    stages.end()
    assert (bytes(output), watched.returncode) == (plain.stdout, plain.returncode)
