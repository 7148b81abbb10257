;;; magent.el --- AI coding agent with live buffers -*- lexical-binding: t -*-

;; Version: 0.1.0
;; Package-Requires: ((emacs "29.1") (websocket "1.13") (agent-shell "0.74"))
;; Keywords: tools, convenience

;;; Commentary:

;; `magent-start' opens a chat in agent-shell.  A daemon, started on demand,
;; does the work; this package gives it what only Emacs has.
;;
;; Loading this file starts nothing, and loads the rest at first use.

;;; Code:

(defgroup magent nil
  "The AI coding agent that lives in Emacs."
  :group 'tools
  :prefix "magent-")

;; For those who put the folder on `load-path' and so have no autoloads file.
(pcase-dolist (`(,file ,kind . ,symbols)
               '(("magent-agent-shell" command magent-start magent-agent-shell-start
                  magent-abort-session magent-steer)
                 ("magent-agent-shell" function magent-agent-shell-make-config
                  magent-agent-shell-ensure-config)
                 ("magent-history" command magent-review-changes magent-export-session
                  magent-fork-session)))
  (dolist (symbol symbols)
    (autoload symbol file nil (eq kind 'command) (eq kind 'macro))))

(provide 'magent)
;;; magent.el ends here
