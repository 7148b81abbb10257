"""Doctor's report, as Org. What probes and the model wrote stays text in it."""

import re

from magent.actions.doctor.evidence import Evidence

_HEADINGS = ["* Diagnosis", "** Summary", "** Findings", "** Recommended Actions", "** Limitations"]


def findings(evidence: Evidence) -> str:
    parts = ["* Problems", *map(_verbatim, evidence.problems)] if evidence.problems else []
    parts.append("* Evidence")
    parts += [f"** {id}\n{_verbatim(text)}" for id, text in evidence.sections.items()]
    return "\n".join(parts)


def diagnosis(answer: str) -> str:
    """The model's answer if it has the shape that was asked for, or else a quotation of it."""
    answer = answer.strip()
    headings = [each.rstrip() for each in re.findall(r"^\*{1,2} .*", answer, re.M)]
    if headings == _HEADINGS and answer.startswith(_HEADINGS[0]):
        return answer
    return f"* Diagnosis\n** Unstructured answer\n{_verbatim(answer or 'The model said nothing.')}"


def no_diagnosis(reason: str) -> str:
    return f"* No diagnosis\n{_verbatim(reason)}"


def _verbatim(text: str) -> str:
    return "\n".join(f": {line}".rstrip() for line in text.strip("\n").split("\n"))
