;;; magent-mode.el --- Keys and a mode-line indicator -*- lexical-binding: t -*-

;;; Commentary:

;; Turning the mode on loads nothing else and starts nothing.

;;; Code:

(require 'magent)

(declare-function agent-shell-status "ext:agent-shell")
(declare-function agent-shell-subscribe-to "ext:agent-shell")
(declare-function magent-session-buffer "magent-session")
(declare-function magent-session-list "magent-session")

(defvar-keymap magent-command-map
  :doc "Magent's commands, which `magent-mode' puts under a prefix."
  "m" 'magent-start
  "n" 'magent-agent-shell-start
  "d" 'magent-dwim
  "p" 'magent-agent-shell-send-prompt
  "r" 'magent-agent-shell-prompt-region
  "a" 'magent-agent-shell-ask-at-point
  "/" 'magent-agent-shell-run-command
  "x" 'magent-action
  "s" 'magent-steer
  "k" 'magent-agent-shell-interrupt
  "?" 'magent-menu)

(defvar-keymap magent-mode-map
  :doc "Keymap of `magent-mode'."
  "C-c m" magent-command-map)

(defun magent-mode--chats ()
  "Return the buffers of the open chats."
  (when (featurep 'magent-session)
    (let (chats)
      (dolist (session (magent-session-list) chats)
        (let ((buffer (magent-session-buffer session)))
          (when (and (buffer-live-p buffer)
                     (eq (buffer-local-value 'major-mode buffer) 'agent-shell-mode))
            (push buffer chats)))))))

(defun magent-mode-indicator ()
  "Return the mode-line text, which says whether any chat works or waits."
  (let ((states (mapcar (lambda (chat) (agent-shell-status :shell-buffer chat))
                        (magent-mode--chats))))
    (cond ((memq 'blocked states) (propertize " Magent[waiting for you]" 'face 'warning))
          ((memq 'busy states) " Magent[working]")
          (t " Magent"))))

(defun magent-mode--follow ()
  "Redraw every mode line when the state of the current chat changes."
  (dolist (event '(input-submitted permission-request permission-response turn-complete error
                                   clean-up))
    (agent-shell-subscribe-to :shell-buffer (current-buffer) :event event
                              :on-event (lambda (_event) (force-mode-line-update t)))))

;;;###autoload
(define-minor-mode magent-mode
  "Put Magent's commands on keys, and show in the mode line what it is doing.

\\{magent-mode-map}"
  :global t
  :group 'magent
  :lighter (:eval (magent-mode-indicator))
  (if (not magent-mode)
      (remove-hook 'agent-shell-mode-hook #'magent-mode--follow)
    (add-hook 'agent-shell-mode-hook #'magent-mode--follow)
    (dolist (chat (magent-mode--chats))
      (with-current-buffer chat (magent-mode--follow)))))

(provide 'magent-mode)
;;; magent-mode.el ends here
