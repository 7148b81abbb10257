"""/doctor."""

from magent.actions.action import Action
from magent.actions.invocation import Invocation


async def doctor(invocation: Invocation) -> str:
    from magent.actions.doctor.workflow import examine  # noqa: PLC0415

    return await examine(invocation)


ACTIONS = (
    Action(
        "doctor",
        "Check Magent, Emacs and this project, and diagnose what is wrong",
        doctor,
        "core",
        title="Doctor",
        exposure=("slash", "interactive"),
        policy="isolated",
        optional=True,
    ),
)
