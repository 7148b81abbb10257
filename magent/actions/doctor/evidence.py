"""Runs probes within their bounds. Nothing leaves this file unredacted."""

import math
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import trio

from magent.actions.doctor.probes import Patient, Probe, missing_programs
from magent.config.errors import MagentError
from magent.content.redaction import Redactor, secret_values
from magent.content.text import shorten
from magent.providers.choice import key_variables

_MAX_RAW = 200_000


class Evidence:
    def __init__(self, patient: Patient, mask: Callable[[str], str] = str) -> None:
        self._settings = patient.settings
        roots = {"$TMP": tempfile.gettempdir(), "$HOME": str(Path.home())}
        if patient.scope.root:
            roots["$PROJECT"] = patient.scope.root
        self._redactor = Redactor(roots, _known_secrets(patient), mask)
        self._room = patient.settings.doctor_max_diagnostic_chars
        self.sections: dict[str, str] = {}
        self.problems = [self.safe(problem) for problem in patient.problems]
        self.problems += [
            f"{name} is not on PATH. Install it." for name in missing_programs(patient)
        ]

    def safe(self, message: str) -> str:
        """For advice, which must stay able to say "set the API key"."""
        return self._redactor.text(message, whole_lines=False)

    async def gather(self, probes: list[Probe]) -> None:
        """One by one. Unsafe output, or the overall deadline, raises MagentError."""
        seconds = self._settings.doctor_total_timeout
        with trio.move_on_after(seconds or math.inf):
            for probe in probes:
                text = await self._run(probe)
                limit = self._settings.doctor_max_probe_chars
                text = shorten(text, limit // 4, limit - limit // 4)
                if len(text) > self._room:
                    text = "Omitted: it does not fit in doctor_max_diagnostic_chars."
                else:
                    self._room -= len(text)
                self.sections[probe.info.id] = text
            return
        raise MagentError(f"The probes took over {seconds:g} s (doctor_total_timeout).", "timeout")

    async def _run(self, probe: Probe) -> str:
        own = probe.info.timeout
        seconds = self._settings.doctor_probe_timeout if own is None else own
        try:
            # The extra second lets Emacs report its own timeout first.
            with trio.fail_after(seconds + 1 if seconds else math.inf):
                data = await probe.collect(seconds)
            return await trio.to_thread.run_sync(self._written, data)
        except trio.TooSlowError:
            return f"Failed: no answer in {seconds:g} s."
        except (MagentError, OSError) as error:
            reason = self._redactor.text(str(error)[:_MAX_RAW])
            if isinstance(error, MagentError) and error.code == "unsafe_data":
                raise MagentError(f"The probe {probe.info.id}: {reason}", error.code) from None
            return f"Failed: {reason}"

    def _written(self, data: Any) -> str:
        if len(str(data)) > _MAX_RAW:
            return f"Failed: it returned over {_MAX_RAW:,} characters."
        return "\n".join(_outline(self._redactor.data(data))) or "Nothing."


def _known_secrets(patient: Patient) -> Iterator[str]:
    environment, settings = patient.environment, patient.settings
    yield from secret_values(environment)
    yield from (environment.get(name, "").strip() for name in key_variables(settings))
    # A key from gptel or from config.toml is in no variable.
    for source in filter(None, (patient.model, *settings.providers.values())):
        yield from (value.rpartition(" ")[2] for value in secret_values(source.headers))


def _outline(value: Any) -> Iterator[str]:
    """Nested data as indented lines, which people and models both read well."""
    if isinstance(value, dict | list):
        for key, each in value.items() if isinstance(value, dict) else enumerate(value, 1):
            label = f"{key}:"
            lines = list(_outline(each)) or ["none"]
            if len(lines) == 1 and not (each and isinstance(each, dict | list)):
                yield f"{label} {lines[0]}"
            else:
                yield from (label, *(f"  {line}" for line in lines))
    elif value is not None:
        yield from str(value).rstrip("\n").split("\n")
