"""One run of Doctor: choose probes, ask, collect, and send one request without tools."""

import contextlib
import functools
import math
import os

from msgspec.structs import replace

from actors.mailbox import ActorDead, MailboxFull
from magent.actions.doctor import report
from magent.actions.doctor.evidence import Evidence
from magent.actions.doctor.probes import Patient, Probe, local_probes
from magent.actions.invocation import Invocation
from magent.actions.venue import Venue
from magent.config.errors import MagentError
from magent.config.paths import Paths
from magent.config.scope import Scope
from magent.config.settings import Settings
from magent.content.events import Approval
from magent.content.ids import new_id
from magent.content.messages import ToolUse
from magent.content.text import printable
from magent.content.tools import ToolCall
from magent.definitions.agents.agent import Agent
from magent.definitions.files.org import load_prompt
from magent.editor.doctor import ChooseProbes, Collect, ListProbes, Visit
from magent.editor.protocol import Editor, EditorError
from magent.permissions.grants import Grants
from magent.providers.request import Model
from magent.runtime.link import SubmissionLink
from magent.runtime.mail.answers import SessionFacts
from magent.runtime.mail.questions import AskModelOnce, Describe, GetAuthority, GetModel
from magent.tools.emacs.disclosure import Disclosure


async def examine(invocation: Invocation) -> str:
    """The report. Whatever else fails, it holds what was found."""
    user = invocation.user
    patient, rules = await _admit(invocation.venue)
    probes = local_probes(patient)
    if rules and (editor := user.editor):
        try:
            probes += await _emacs_probes(invocation, editor, patient, rules)
        except EditorError as error:
            patient.problems.append(f"Emacs's probes did not run: {error}")
    probes = await _choose(probes, invocation.argument, user.editor)
    model = patient.model
    may_send = model and (patient.settings.bypass_permission or await _ask(user, model, probes))
    evidence = Evidence(patient, rules.mask_quotes if rules else str)
    invocation.progress(f"Running {len(probes)} probes.")
    await evidence.gather(probes)
    findings = report.findings(evidence)
    if not (model and may_send):
        reason = "Sending was not approved." if model else "No model can be used."
        return f"{report.no_diagnosis(f'{reason} Nothing was sent.')}\n{findings}"
    invocation.progress(f"Asking {model.name}.")
    try:
        doctor = Agent("doctor", prompt=load_prompt("actions/doctor"))
        answer = await invocation.session.ask(AskModelOnce(doctor, findings, user.submission))
    except MagentError as error:
        return f"{report.no_diagnosis(evidence.safe(f'The model failed: {error}'))}\n{findings}"
    return f"{report.diagnosis(evidence.safe(answer))}\n{findings}"


async def examine_without_session(paths: Paths, scope: Scope, problem: str) -> str:
    """The findings, when `problem` keeps any session from opening."""
    patient = Patient(paths, scope, os.environ, Settings(), [problem])
    evidence = Evidence(patient)
    await evidence.gather(await _choose(local_probes(patient), "", None))
    return f"{report.no_diagnosis('No session could be opened.')}\n{report.findings(evidence)}"


async def _admit(venue: Venue) -> tuple[Patient, Disclosure | None]:
    """Each of these needs the one before it, and any may be what is broken."""
    runtime, own = venue.runtime, venue.session
    settings, rules, model, problems = Settings(), None, None, []
    try:
        settings = venue.settings
        # Redaction runs in a thread, which must not read a session's grants from the ledger.
        authority = replace(await own.ask(GetAuthority()), grants=Grants(runtime.paths, own.scope))
        rules = Disclosure(authority, own.scope)
        model = await own.ask(GetModel())
    except MagentError as error:
        problems.append(str(error))
    sessions = []
    for session in [each for each in runtime.sessions.values() if each is not own]:
        with contextlib.suppress(ActorDead, MailboxFull):
            sessions.append(_workload(await session.ask(Describe())))
    place = runtime.paths, own.scope, runtime.environment_for(venue.user.origin)
    return Patient(*place, settings, problems, model, runtime.tree(), tuple(sessions)), rules


def _workload(facts: SessionFacts) -> dict[str, object]:
    return {
        "kind": facts.header.kind,
        "status": facts.header.status,
        "has_client": facts.has_client,
        "queued_turns": facts.queued_turns,
        "pending_approvals": facts.pending_approvals,
        "running_jobs": facts.running_jobs,
    }


async def _emacs_probes(
    invocation: Invocation, editor: Editor, patient: Patient, rules: Disclosure
) -> list[Probe]:
    settings, origin = patient.settings, invocation.origin
    visit = Visit(
        invocation.call.handle,
        origin.buffer_name,
        patient.scope.directory,
        await rules.forbidden_in(editor),
        settings.doctor_process_timeout,
        settings.doctor_log_max_lines,
        settings.doctor_source_context_max_chars,
    )

    async def collect(id: str, seconds: float) -> object:
        return await editor.ask(Collect(id, seconds, visit), math.inf)

    infos = await editor.ask(ListProbes(visit))
    return [Probe(info, functools.partial(collect, info.id)) for info in infos]


async def _choose(probes: list[Probe], argument: str, editor: Editor | None) -> list[Probe]:
    """The required probes, and those that the argument names, or else the usual ones."""
    known = dict(sorted({probe.info.id: probe for probe in probes}.items()))
    ids = argument.replace(",", " ").split()
    if ids == ["select"] and editor:
        optional = [probe.info for probe in known.values() if not probe.info.required]
        ids = await editor.ask(ChooseProbes(optional), math.inf)
    elif not ids:
        ids = [id for id, probe in known.items() if not probe.info.manual_only]
    if unknown := [id for id in ids if id not in known]:
        raise MagentError(
            f"There is no probe {unknown[0]!r} here. Name some of: {', '.join(known)}.", "invalid"
        )
    return [probe for id, probe in known.items() if id in ids or probe.info.required]


async def _ask(user: SubmissionLink, model: Model, probes: list[Probe]) -> bool:
    rows = [f"- {p.info.id}: {p.info.description} ({', '.join(p.info.categories)})" for p in probes]
    question = f"Send what these probes find, redacted, to {model.name}?"
    use = ToolUse(ToolCall(new_id(), "doctor", "{}"), "Send Doctor's findings to the model")
    approval = Approval(use, printable("\n".join([question, *rows])), allow_label="Send")
    return await user.approve(approval) in ("once", "always")
