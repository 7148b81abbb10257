"""What finished tasks cost: in tokens, and at fixed prices and speeds."""

from __future__ import annotations

import functools
import itertools
import json
import operator
from collections.abc import Callable
from pathlib import Path
from typing import Any

from desk_tasks import TASKS

Json = dict[str, Any]
TOKENIZER = "HuggingFaceTB/SmolLM3-3B"
DOLLARS_A_MILLION = {"written": 15, "new input": 3.75, "cached input": 0.30}
SECONDS_A_ROUND, TOKENS_A_SECOND = 2, 60


def figures(result: Json, count: Callable[[str], int]) -> dict[str, float]:
    tokens, before = dict.fromkeys(DOLLARS_A_MILLION, 0), []
    for round_ in result["rounds"]:
        same = map(operator.eq, before, round_["read"])
        kept = sum(itertools.takewhile(bool, same))
        tokens["cached input"] += sum(map(count, round_["read"][:kept]))
        tokens["new input"] += sum(map(count, round_["read"][kept:]))
        tokens["written"] += count(round_["written"])
        before = round_["read"]
    rounds = len(result["rounds"])
    return {
        "solved": result["solved"],
        "questions": result["asked"],
        "rounds": rounds,
        "calls": sum(round_["calls"] for round_ in result["rounds"]),
        **tokens,
        "cents": sum(tokens[kind] * price for kind, price in DOLLARS_A_MILLION.items()) / 1e4,
        "seconds": rounds * SECONDS_A_ROUND + tokens["written"] / TOKENS_A_SECOND,
    }


def score(folders: list[Path]) -> None:
    """Print a row for each run, then each agent's totals for each half and for both."""
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_pretrained(TOKENIZER)
    count = functools.cache(lambda text: len(tokenizer.encode(text)))
    rows, groups = [], {}
    for folder in folders:
        if not (folder / "result.json").exists():
            print(f"Left out, as it has not ended: {folder}")
            continue
        result = json.loads((folder / "result.json").read_text())
        agent, task, row = result["agent"], result["task"], figures(result, count)
        rows.append((agent, task, row))
        for group in (TASKS[task].half, "all"):
            groups.setdefault((group, agent), []).append(row)
    if not rows:
        raise SystemExit("No task has ended yet.")
    names = list(rows[0][2])
    for (group, agent), runs in sorted(groups.items(), reverse=True):
        totals = {name: sum(row[name] for row in runs) for name in names}
        rows.append((agent, f"**{group}**, {len(runs)} runs", totals))
    print("| agent | task |", " | ".join(names), "|\n|---|---|" + "--:|" * len(names))
    for agent, task, row in rows:
        cells = (f"{row[name]:,.{int(name == 'cents')}f}" for name in names)
        print(f"| {agent} | {task} |", " | ".join(cells), "|")
