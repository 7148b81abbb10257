"""What a turn tells its model in notes: where it is, what to follow, and what is under way."""

import datetime

from magent.content.events import PlanStep
from magent.content.messages import Note, ToolUse
from magent.content.text import one_line
from magent.definitions.prompt.assembly import Prompt
from magent.ledger.model import PLAN_NOTE
from magent.ledger.notes import TurnNotes
from magent.ledger.views import history_view
from magent.runtime.turn.facts import project_facts
from magent.tools.calls.orchestrator import Toolbox
from magent.tools.kit.context import TurnContext

_FACTS = "facts"
_ENDED_JOBS = 10


class TurnBriefing(TurnNotes):
    def __init__(self, prompt: Prompt, toolbox: Toolbox) -> None:
        context = self._context = toolbox.context
        super().__init__(context.thread, context.turn)
        self.layers, self._prompt = prompt.layers, prompt
        self.keep(prompt.notes)
        # A child is told what it needs by its parent, and a hundred may start at once.
        is_child, has_files = context.thread.header.kind == "child", "read_file" in toolbox.tools
        self._wants_facts = context.settings.project_facts and has_files and not is_child
        # A turn that runs no tool never waits for another host.
        self._host_is_reached = not context.workspace.remote

    async def restore(self) -> None:
        """Give all that the model lacks: at the turn's start, and after a compaction."""
        context = self._context
        history = history_view(context.thread, context.turn)
        known = history.latest_notes()
        due = [Note("date", f"Today is {datetime.date.today()}.")] if self._wants_facts else []
        if self._wants_facts and self._host_is_reached and _FACTS not in known:
            due.append(Note(_FACTS, await project_facts(context)))
        key = f"work/{history.summary_id}"
        if history.summary_id and key not in known and (work := _work_under_way(context)):
            due.append(Note(key, work))
        self.add(due)
        self.deliver()

    async def after_tools(self, uses: list[ToolUse]) -> None:
        self.keep(await self._prompt.after_tools(uses))
        if not self._host_is_reached and any(map(_reached_the_host, uses)):
            self._host_is_reached = True
            await self.restore()


def _reached_the_host(use: ToolUse) -> bool:
    names = ("read_file", "grep", "glob", "bash")
    return use.call.name in names and bool(use.result and not use.result.error)


def _work_under_way(context: TurnContext) -> str:
    """The plan and the jobs, which a summary may have left out."""
    plan = context.thread.note(PLAN_NOTE, tuple[PlanStep, ...]) or ()
    jobs = context.jobs.table.all()
    ended = [job for job in jobs if job.status not in ("running", "closed")][-_ENDED_JOBS:]
    running = [job for job in jobs if job.status == "running"]
    lists = {
        "Your plan": [f"{step.status}: {step.step}" for step in plan],
        "Your jobs": [f"{j.id}, {j.status}: {one_line(j.name, 100)}" for j in running + ended],
    }
    return "\n".join("\n- ".join([f"{title}:", *rows]) for title, rows in lists.items() if rows)
