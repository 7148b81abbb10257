;;; magent-menu.el --- A menu of Magent's commands -*- lexical-binding: t -*-

;;; Commentary:

;; For finding commands.  Each also works from `execute-extended-command'.

;;; Code:

(require 'magent)
(require 'transient)

;;;###autoload (autoload 'magent-menu "magent-menu" nil t)
(transient-define-prefix magent-menu ()
  "Choose one of Magent's commands."
  [["Chat"
    ("m" "Go to the chat" magent-start)
    ("n" "New chat" magent-agent-shell-start)
    ("s" "Steer the turn" magent-steer)
    ("k" "Interrupt" magent-agent-shell-interrupt)
    ("K" "End all its work" magent-abort-session)]
   ["Ask"
    ("d" "Do what I mean" magent-dwim)
    ("e" "Rewrite in place" magent-rewrite)
    ("p" "Prompt" magent-agent-shell-send-prompt)
    ("r" "About the region" magent-agent-shell-prompt-region)
    ("a" "About the symbol" magent-agent-shell-ask-at-point)
    ("/" "Slash command" magent-agent-shell-run-command)]
   ["Session"
    ("c" "Review its changes" magent-review-changes)
    ("f" "Fork" magent-fork-session)
    ("E" "Export" magent-export-session)
    ("j" "Jobs" magent-jobs)]]
  [["All sessions"
    ("l" "List" magent-sessions)
    ("w" "Next that waits" magent-next-waiting)
    ("b" "Background task" magent-task)]
   ["Actions"
    ("x" "Run an Action" magent-action)
    ("X" "Their sessions" magent-action-list-sessions)
    ("i" "Write AGENTS.md" magent-agent-shell-run-init-command)
    ("D" "Doctor" magent-action-run-doctor)]
   ["Skills and agents"
    ("t" "Skill for next prompt" magent-agent-shell-toggle-skill-for-next-request)
    ("S" "Skills" magent-list-skills)
    ("F" "Find a skill" magent-find-skill)
    ("C" "Capabilities" magent-list-capabilities)
    ("g" "Agents" magent-list-agents)]
   ["Permissions"
    ("T" "Trust this project" magent-trust-project)
    ("B" "Toggle bypass" magent-toggle-bypass-permission)
    ("A" "Audit log" magent-open-audit)]])

(provide 'magent-menu)
;;; magent-menu.el ends here
