;;; magent-mode.el --- Keys and a mode-line indicator -*- lexical-binding: t -*-

;;; Commentary:

;; Turning the mode on loads nothing else.  Once Emacs is idle, it connects to
;; the daemon if one is running.  It never starts one.

;;; Code:

(require 'magent)

(declare-function magent-board-connect-if-running "magent-board")
(declare-function magent-board-count "magent-board")

(defvar-keymap magent-command-map
  :doc "Magent's commands, which `magent-mode' puts under a prefix."
  "m" 'magent-start
  "n" 'magent-agent-shell-start
  "d" 'magent-dwim
  "e" 'magent-rewrite
  "p" 'magent-agent-shell-send-prompt
  "r" 'magent-agent-shell-prompt-region
  "a" 'magent-agent-shell-ask-at-point
  "/" 'magent-agent-shell-run-command
  "x" 'magent-action
  "c" 'magent-review-changes
  "s" 'magent-steer
  "k" 'magent-agent-shell-interrupt
  "l" 'magent-sessions
  "w" 'magent-next-waiting
  "b" 'magent-task
  "?" 'magent-menu)

(defvar-keymap magent-mode-map
  :doc "Keymap of `magent-mode'."
  "C-c m" magent-command-map)

(defvar-keymap magent-mode--indicator-map
  "<mode-line> <down-mouse-1>" #'ignore
  "<mode-line> <mouse-1>" 'magent-sessions
  "<mode-line> <down-mouse-3>" #'ignore
  "<mode-line> <mouse-3>" 'magent-next-waiting)

(defvar magent-mode--first-look nil "The timer that looks for a running daemon.")

(defun magent-mode-indicator ()
  "Return the mode-line text.
It counts the sessions that wait (?), that work (*) and that are unread (!)."
  (let* ((count (if (featurep 'magent-board) #'magent-board-count (lambda (_) 0)))
         (counts (mapconcat (lambda (mark)
                              (let ((number (funcall count (car mark))))
                                (if (zerop number) "" (format " %d%c" number (cdr mark)))))
                            '(("waiting" . ??) ("working" . ?*) ("unread" . ?!)))))
    (propertize (if (equal counts "") " Magent" (format " Magent[%s]" (substring counts 1)))
                'face (and (string-search "?" counts) 'warning)
                'keymap magent-mode--indicator-map
                'help-echo "Sessions: ? waiting, * working, ! unread
mouse-1: List them
mouse-3: Go to the next that waits")))

(defun magent-mode--look ()
  "Show what waits in a daemon that is already running."
  (require 'magent-attention)
  (magent-board-connect-if-running))

(defun magent-mode--link-org (&optional _file)
  "Give Org its links to sessions, once it is loaded."
  (when (featurep 'ol)
    (remove-hook 'after-load-functions #'magent-mode--link-org)
    (require 'magent-org)))

;;;###autoload
(define-minor-mode magent-mode
  "Put Magent's commands on keys, and show in the mode line what it is doing.

\\{magent-mode-map}"
  :global t
  :group 'magent-modes
  :lighter (:eval (magent-mode-indicator))
  (when magent-mode--first-look (cancel-timer magent-mode--first-look))
  (remove-hook 'after-load-functions #'magent-mode--link-org)
  (when magent-mode
    (setq magent-mode--first-look (run-with-idle-timer 0.5 nil #'magent-mode--look))
    (add-hook 'after-load-functions #'magent-mode--link-org)
    (magent-mode--link-org)))

(provide 'magent-mode)
;;; magent-mode.el ends here
