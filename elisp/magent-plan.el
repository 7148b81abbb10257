;;; magent-plan.el --- Edit and approve a plan -*- lexical-binding: t -*-

;;; Commentary:

;; The plan agent's finished plan opens as an Org buffer.  Its keys only send
;; /go-ahead or /plan to the chat, so all of it can be typed there too.

;;; Code:

(require 'let-alist)
(require 'magent-chat)
(require 'magent-gradually)
(require 'magent-verbatim)

(defvar agent-shell-session-strategy)

(defvar-local magent-plan--session nil "The id of the session that made this plan.")
(defvar-local magent-plan--proposed nil "The plan as the agent last had it.")
(put 'magent-plan--session 'permanent-local t)
(put 'magent-plan--proposed 'permanent-local t)

(defvar-keymap magent-plan-mode-map
  "C-c C-c" #'magent-plan-approve
  "C-c C-n" #'magent-plan-approve-in-new-chat
  "C-c C-r" #'magent-plan-revise
  "C-c C-k" #'quit-window)

(define-minor-mode magent-plan-mode
  "Approve the plan in this buffer, with your edits, or send it back.

\\{magent-plan-mode-map}"
  :interactive nil
  :lighter " Plan"
  (setq header-line-format
        (and magent-plan-mode
             (substitute-command-keys "\\<magent-plan-mode-map>\\[magent-plan-approve] build  \
\\[magent-plan-approve-in-new-chat] in a new chat  \\[magent-plan-revise] comment  \
\\[quit-window] later"))))

(defun magent-plan-approve ()
  "Build this plan, with your edits, in the chat that made it."
  (interactive nil magent-plan-mode)
  (let ((edited (magent-plan--edited)))
    (magent-plan--send (magent-chat-of magent-plan--session)
                       (concat "/go-ahead" (and edited "\n") edited))))

(defun magent-plan-approve-in-new-chat ()
  "Build this plan, with your edits, in a chat that knows nothing else."
  (interactive nil magent-plan-mode)
  (let ((prompt (concat "/go-ahead\n" (magent-verbatim (magent-plan--text))))
        (agent-shell-session-strategy 'new))
    (magent-plan--send (magent-chat-open-unseen) prompt)))

(defun magent-plan-revise (comment)
  "Send the plan agent COMMENT and your edits, for another version of the plan."
  (interactive (list (read-string "What should change? " nil 'magent-chat-history nil t))
               magent-plan-mode)
  (let ((edited (magent-plan--edited)))
    (when (and (string-blank-p comment) (not edited))
      (user-error "Type a comment, or write it in the plan"))
    (magent-plan--send
     (magent-chat-of magent-plan--session)
     (concat (string-trim (concat "/plan Revise the plan.  " comment))
             (and edited "\n\nHere it is with my edits and comments:\n\n") edited))))

(defun magent-plan--text ()
  "Return the whole plan, without the zero-width spaces that kept it inert in Org."
  (let ((text (string-trim (without-restriction (buffer-substring-no-properties 1 (point-max))))))
    (when (string-empty-p text) (user-error "The plan is empty"))
    (string-replace "\u200b" "" text)))

(defun magent-plan--edited ()
  "Return the plan, for a prompt, if the user has changed it."
  (let ((text (magent-plan--text)))
    (and (not (equal text magent-plan--proposed)) (magent-verbatim text))))

(defun magent-plan--send (chat prompt)
  "Send PROMPT to CHAT, and leave the user there in place of the plan."
  (let ((plan (current-buffer)))
    (quit-windows-on plan)
    (with-current-buffer chat (magent-agent-shell-send-prompt prompt))
    (kill-buffer plan)))

(defun magent-plan--buffer (session-id)
  "Return a buffer for the plan of SESSION-ID.  One with the user's edits is kept."
  (or (seq-find (lambda (buffer)
                  (and (equal (buffer-local-value 'magent-plan--session buffer) session-id)
                       (not (buffer-modified-p buffer))))
                (buffer-list))
      (generate-new-buffer "*Magent plan*")))

(defun magent-plan--show (params)
  "Open the plan in PARAMS.  It takes the focus only from its own chat."
  (let-alist params
    (when-let* ((session (magent-session-find .session))
                (chat (magent-session-buffer session))
                (buffer (magent-plan--buffer .session)))
      (with-current-buffer buffer
        (erase-buffer)
        (insert .text "\n")
        (goto-char (point-min))
        (set-buffer-modified-p nil)
        (setq default-directory (magent-session-directory session)
              buffer-undo-list nil
              magent-plan--session .session
              magent-plan--proposed (magent-plan--text))
        (org-mode)
        (visual-line-mode)
        (magent-plan-mode))
      (if (eq chat (window-buffer))
          (pop-to-buffer buffer '(nil (inhibit-same-window . t)))
        (message "Magent's plan is ready in %s" (buffer-name buffer))))))

(magent-serve "_magent/plan/show"
              (lambda (params) (ignore (magent-gradually-with-org (lambda () (magent-plan--show params))))))

(provide 'magent-plan)
;;; magent-plan.el ends here
