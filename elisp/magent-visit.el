;;; magent-visit.el --- Go to a session, or to its question -*- lexical-binding: t -*-

;;; Commentary:

;; Finds or opens the chat of a row of `magent-board'.

;;; Code:

(require 'let-alist)
(require 'magent)
(require 'magent-board)
(require 'magent-session)

(declare-function agent-shell-jump-to-latest-permission-button-row "ext:agent-shell")

(defvar magent-question-functions '(magent-visit--permission-button)
  "Functions that put point on the question of the current chat.
They are called in turn until one finds it and returns non-nil.")

(defconst magent-visit--patience 20
  "Seconds for which a chat that has just opened may take to show its question.")

(defvar magent-visit--seeker nil "The timer that awaits a question.")

(defun magent-visit-chat (id)
  "Return the buffer that has the session ID, or nil."
  (when-let* ((session (magent-session-find id)))
    (magent-session-buffer session)))

(defun magent-visit (row)
  "Select the chat of ROW, with point on its question if it has one."
  (let-alist row
    (if (or (equal .kind "action") (magent-visit--actions-question row))
        (magent-visit--action row)
      (let ((chat (magent-visit--reopened row)))
        (unless (eq chat (window-buffer)) (pop-to-buffer chat))
        (magent-board-mark-read .session)
        (when (equal .state "waiting")
          (magent-visit--seek chat (+ (float-time) magent-visit--patience)))))))

(defun magent-visit--reopened (row)
  "Return a chat that has the session of ROW now."
  (let-alist row
    (if-let* ((chat (magent-visit-chat .session)))
        (prog1 chat (magent-session-resume (buffer-local-value 'magent-session-current chat)))
      (with-temp-buffer
        (setq default-directory (file-name-as-directory .project))
        (save-window-excursion (magent-agent-shell-start .session))))))

(defun magent-visit--action (row)
  "Select the question of the Action in or below ROW, or else its record."
  (if-let* ((question (magent-visit--actions-question row)))
      (pop-to-buffer question)
    (magent-action-open-session (alist-get 'session row))))

(defun magent-visit--actions-question (row)
  "Return the buffer in which an Action in or below ROW asks, outside any chat."
  (and (seq-some (lambda (each)
                   (let-alist each (and (equal .kind "action") (equal .state "waiting"))))
                 (cons row (append (alist-get 'below row) nil)))
       (car (match-buffers '(major-mode . magent-action-approval-mode)))))

(defun magent-visit--seek (chat deadline)
  "Put point on CHAT's question once it shows, unless the user has left by then.
Give up at DEADLINE."
  (when magent-visit--seeker (cancel-timer magent-visit--seeker))
  (when (and (eq chat (window-buffer))
             (< (float-time) deadline)
             (not (with-current-buffer chat
                    (run-hook-with-args-until-success 'magent-question-functions))))
    (setq magent-visit--seeker (run-at-time 0.05 nil #'magent-visit--seek chat deadline))))

(defun magent-visit--permission-button ()
  "Put point on the first button of this chat's request for approval.
The buttons go to the foot of the window, to show the most of what is asked."
  (when (agent-shell-jump-to-latest-permission-button-row)
    (recenter -2)
    t))

(provide 'magent-visit)
;;; magent-visit.el ends here
