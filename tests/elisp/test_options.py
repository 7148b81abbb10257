"""Run this module to write elisp/magent-defaults.el afresh from the Python settings."""

import json
import re
import subprocess

import pytest

from magent.config.permissions import DEFAULT_RULES
from magent.config.settings import Settings
from tests.support.data import ROOT
from tests.support.emacs import BATCH, needs

DEFAULTS = ROOT / "elisp/magent-defaults.el"
TEMPLATE = """\
;;; magent-defaults.el --- The daemon's default settings -*- lexical-binding: t -*-

;;; Commentary:

;; Written from magent/config/settings.py by `python -m tests.elisp.test_options'.

;;; Code:

(defconst magent-defaults
  '({})
  "Alist of each option and the value that the daemon has by default.")

(provide 'magent-defaults)
;;; magent-defaults.el ends here
"""


def as_lisp(value):
    if isinstance(value, tuple):
        return f"({' '.join(map(as_lisp, value))})"
    return "t" if value is True else "nil" if value in (None, False) else json.dumps(value)


def defaults_file():
    options = re.findall(
        r"^  \(magent-([\w-]+) ", (ROOT / "elisp/magent-options.el").read_text(), re.M
    )
    values = {name: as_lisp(getattr(Settings(), name.replace("-", "_"))) for name in options}
    values["enable-tools"] = f"({' '.join(key for key in DEFAULT_RULES if key != '*')})"
    rows = (f"(magent-{name} . {value})" for name, value in values.items())
    return TEMPLATE.format("\n    ".join(rows))


def emacs_prints(forms):
    needs()
    return subprocess.check_output([*BATCH, "--eval", f"(progn {forms})"], text=True)


def test_emacs_has_the_daemons_defaults():
    assert DEFAULTS.read_text() == defaults_file(), __doc__


@pytest.mark.parametrize(
    ("before", "after", "sent"),
    [
        ("", "", {}),
        ("", '(add-to-list \'magent-skill-directories "/s")', {"skill_directories": ["/s"]}),
        ("", "(setq magent-bash-timeout (* 2 magent-bash-timeout))", {"bash_timeout": 600}),
        ("", "(setq magent-bypass-permission nil)", {"bypass_permission": False}),
        ("(setq magent-bypass-permission nil)", "", {"bypass_permission": False}),
        ("(custom-set-variables '(magent-bash-timeout 300))", "", {"bash_timeout": 300}),
        ("", "(setq magent-bash-timeout 9 magent-bash-timeout 'default)", {}),
        ("", '(let ((magent-bash-timeout 9)) nil) (load "magent-options" nil t)', {}),
        ("", "(setq magent-enable-tools (take 1 magent-enable-tools))", {"enable_tools": ["read"]}),
    ],
)
def test_only_what_the_user_set_overrides_the_settings_file(before, after, sent):
    forms = (
        f"{before} (require 'magent) {after} (princ (json-serialize (magent-options-overrides)))"
    )
    assert json.loads(emacs_prints(forms)) == sent


def test_customize_shows_every_option_before_anything_else_is_loaded():
    needs("agent-shell")
    shown = emacs_prints(
        """(require 'magent) (customize-group 'magent)
           (dolist (option (get 'magent 'custom-group)) (print (car option)))"""
    )
    sources = "".join(file.read_text() for file in (ROOT / "elisp").glob("*.el"))
    defined = set(re.findall(r"^\(def(?:custom|face) (\S+)", sources, re.M))
    assert defined | {"magent-bash-timeout"} <= set(shown.split())


def test_customize_finds_nothing_changed_after_the_install():
    needs("agent-shell")
    shown = emacs_prints(
        "(require 'magent) (magent-mode) (customize-group 'magent) (princ (buffer-string))"
    )
    assert "Magent Bash Timeout" in shown and "outside" not in shown


if __name__ == "__main__":
    DEFAULTS.write_text(defaults_file())
