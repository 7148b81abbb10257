;;; magent.el --- AI coding agent with live buffers -*- lexical-binding: t -*-

;; Version: 0.2.0
;; Package-Requires: ((emacs "29.1") (websocket "1.13") (agent-shell "0.74"))
;; Keywords: tools, convenience

;;; Commentary:

;; `magent-start' opens a chat in agent-shell.  A daemon, started on demand,
;; does the work; this package gives it what only Emacs has.
;;
;; Loading this file starts nothing, and loads the rest at first use.

;;; Code:

(require 'magent-options)

;;;###autoload
(defgroup magent nil
  "The AI coding agent that lives in Emacs."
  :group 'tools
  :prefix "magent-"
  :load "magent-custom")

;; A mode that an init file turns on counts as "changed outside Customize".
;;;###autoload
(defgroup magent-modes nil
  "Magent's global minor modes."
  :group 'magent)

;; For those who put the folder on `load-path' and so have no autoloads file.
;; A row is (FILE KIND . SYMBOLS).  Loading pcase to say so would double the load time.
(dolist (row
         '(("magent-action-commit" command magent-action-run-commit-message)
           ("magent-action-invocation" command magent-action-cancel)
           ("magent-action-project" command magent-action-trust-project
            magent-action-reload-project magent-action-forget-project-trust)
           ("magent-action-registry" function magent-action-register)
           ("magent-action-session" command magent-action-list-sessions
            magent-action-open-session)
           ("magent-action" command magent-action)
           ("magent-action" function magent-action-run)
           ("magent-agent-shell" command magent-start magent-agent-shell-start
            magent-abort-session magent-steer)
           ("magent-agent-shell" function magent-agent-shell-make-config
            magent-agent-shell-ensure-config)
           ("magent-attention" command magent-next-waiting)
           ("magent-attention" function magent-attention-desktop)
           ("magent-audit" command magent-open-audit)
           ("magent-chat" function magent-agent-shell-processing-p)
           ("magent-chat" command magent-agent-shell-send-prompt
            magent-agent-shell-prompt-region magent-agent-shell-ask-at-point magent-dwim
            magent-agent-shell-interrupt magent-agent-shell-run-command
            magent-agent-shell-run-init-command
            magent-agent-shell-toggle-skill-for-next-request
            magent-agent-shell-clear-skills-for-next-request)
           ("magent-definitions" command magent-list-agents magent-set-default-agent
            magent-load-agent-files magent-save-agent magent-list-skills
            magent-describe-skill magent-reload-skills magent-list-capabilities
            magent-describe-capability magent-reload-capabilities
            magent-explain-current-capabilities magent-open-active-capabilities
            magent-toggle-capability magent-clear-capability-overrides)
           ("magent-doctor" command magent-action-run-doctor)
           ("magent-doctor" function magent-doctor-register-probe magent-doctor-list-probes)
           ("magent-follow" command magent-follow-mode)
           ("magent-history" command magent-export-session magent-fork-session)
           ("magent-install" command magent-upgrade)
           ("magent-jobs" command magent-jobs)
           ("magent-menu" command magent-menu)
           ("magent-mode" command magent-mode)
           ("magent-permissions" command magent-trust-project magent-forget-project-trust
            magent-toggle-bypass-permission)
           ("magent-sessions" command magent-sessions)
           ("magent-review-buffer" command magent-review-changes)
           ("magent-review-buffer" function magent-review-session)
           ("magent-rewrite" command magent-rewrite)
           ("magent-skill-manager" command magent-install-skill magent-delete-skill
            magent-find-skill)
           ("magent-task" command magent-task)
           ("magent-workflow-steps" macro magent-define-workflow)))
  (dolist (symbol (cddr row))
    (autoload symbol (car row) nil (eq (cadr row) 'command) (eq (cadr row) 'macro))))

(provide 'magent)
;;; magent.el ends here
