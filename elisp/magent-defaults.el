;;; magent-defaults.el --- The daemon's default settings -*- lexical-binding: t -*-

;;; Commentary:

;; Written from magent/config/settings.py by `python -m tests.elisp.test_options'.

;;; Code:

(defconst magent-defaults
  '((magent-model . nil)
    (magent-default-agent . "build")
    (magent-default-effort . "auto")
    (magent-request-timeout . 300)
    (magent-spending-limit . nil)
    (magent-max-sampling-requests . 1000)
    (magent-generate-titles . t)
    (magent-bypass-permission . nil)
    (magent-enable-tools . (read grep glob edit write bash emacs_eval emacs_eval_live agent update_plan ask_user web_search mcp))
    (magent-enable-audit-log . t)
    (magent-bash-timeout . 300)
    (magent-grep-max-matches . 100)
    (magent-emacs-eval-timeout . 10)
    (magent-emacs-read-max-characters . 12000)
    (magent-child-agent-max-depth . 1)
    (magent-max-live-children . 16)
    (magent-web-search-source . "bing")
    (magent-action-process-timeout . 300)
    (magent-action-step-output-max-chars . 24000)
    (magent-doctor-total-timeout . 30)
    (magent-doctor-probe-timeout . 2)
    (magent-doctor-process-timeout . 10)
    (magent-doctor-max-probe-chars . 8000)
    (magent-doctor-max-diagnostic-chars . 24000)
    (magent-doctor-source-context-max-chars . 6000)
    (magent-doctor-log-max-lines . 100)
    (magent-system-prompt . nil)
    (magent-project-instruction-file-names . ("AGENTS.md" "CLAUDE.md"))
    (magent-project-instructions-max-bytes . 65536)
    (magent-skill-directories . ())
    (magent-capability-directories . ())
    (magent-enable-capabilities . t)
    (magent-disabled-capabilities . ())
    (magent-disabled-capability-families . ())
    (magent-capability-max-active . 3))
  "Alist of each option and the value that the daemon has by default.")

(provide 'magent-defaults)
;;; magent-defaults.el ends here
