"""Inspecting the user's Emacs, and evaluating Elisp."""

from magent.tools.emacs.evaluation import emacs_eval, emacs_eval_live
from magent.tools.emacs.inspection import emacs_read

TOOLS = (emacs_read, emacs_eval, emacs_eval_live)
