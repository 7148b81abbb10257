;;; magent-test-shell.el --- Drive real agent-shell -*- lexical-binding: t -*-

;;; Code:

(require 'magent-test)

;; Not loaded here: `magent-start' must do that itself.
(defvar agent-shell-confirm-interrupt nil)
(defvar agent-shell-session-strategy 'new)

(defvar magent-test-shell--failure nil "An error in drawing, which a user would only find logged.")

(define-advice magent-chat-display-update (:around (draw &rest arguments) magent-test)
  (condition-case failure (apply draw arguments)
    (error (setq magent-test-shell--failure failure))))

(add-hook 'kill-emacs-hook
          (lambda ()
            (when (and noninteractive magent-test-shell--failure)
              (message "Drawing the chat failed: %S" magent-test-shell--failure)
              (let (kill-emacs-hook) (kill-emacs 1))))
          90)

(defun magent-test-shell-open ()
  "Run `magent-start', and make its shell current once it is ready."
  (magent-start)
  (switch-to-buffer (magent-session-buffer (car (magent-session-list))))
  (magent-test-until (and (eq (magent-session-state magent-session-current) 'attached)
                          (eq (agent-shell-status) 'ready))))

(defun magent-test-shell-send (text)
  "Type TEXT at the prompt and submit it."
  (magent-test-until (eq (agent-shell-status) 'ready))
  (agent-shell-insert :text text :submit t :shell-buffer (current-buffer)))

(defun magent-test-shell-see (text)
  "Wait until the shell shows TEXT."
  (magent-test-until (string-search text (buffer-string))))

(defun magent-test-shell-press (label)
  "Wait for a permission box, and press its button LABEL."
  (magent-test-until (agent-shell-jump-to-latest-permission-button-row))
  (beginning-of-line)
  (search-forward label)
  (backward-char)
  (call-interactively (key-binding (kbd "RET"))))

(provide 'magent-test-shell)
;;; magent-test-shell.el ends here
