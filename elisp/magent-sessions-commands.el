;;; magent-sessions-commands.el --- What the list's keys do -*- lexical-binding: t -*-

;;; Commentary:

;; Each acts on the row at point.  A session with an open chat is steered and
;; interrupted through that chat, so that it shows what happened.

;;; Code:

(require 'let-alist)
(require 'magent-sessions-table)
(require 'magent-show)
(require 'magent-task)
(require 'magent-visit)

(declare-function magit-status-setup-buffer "ext:magit-status")

(defvar magent-sessions--deleted nil "Ids that the results of a search must no longer show.")

(defun magent-sessions--chat-row ()
  "Return the row at point, which must be a session's own."
  (let ((row (magent-sessions-table-row)))
    (unless (member (alist-get 'kind row) '("chat" "task"))
      (user-error "That is for a session, and this is a job or an Action"))
    row))

(defun magent-sessions--attached-chat (id)
  "Return the chat of the session ID, unless another client has that now."
  (when-let* ((chat (magent-visit-chat id)))
    (and (magent-session-state (buffer-local-value 'magent-session-current chat)) chat)))

(defun magent-sessions-open ()
  "Open the session at point, on its question if it waits.
For a child agent show the transcript, and for a command the unread output."
  (interactive nil magent-sessions-mode)
  (let ((row (magent-sessions-table-row)))
    (let-alist row
      (cond ((or (member .kind '("chat" "task")) (equal .state "waiting")) (magent-visit .top))
            ((equal .kind "action") (magent-visit row))
            (t (magent-connection-request
                (if .session "_magent/session/export" "_magent/jobs/output")
                (if .session
                    `((sessionId . ,.session) (format . "markdown"))
                  `((owner . ,.owner) (id . ,.job)))
                (lambda (result)
                  (magent-show-document (format "*Magent Job: %s %s*" (or .job "") .title)
                                        (alist-get 'text result)
                                        #'special-mode (magent-daemon-local-directory)))))))))

(defun magent-sessions-steer (row text)
  "Send TEXT to the session ROW, the one at point, and stay here.
A running turn reads it before its next step.  Otherwise it is a new prompt."
  (interactive (let ((row (magent-sessions--told)))
                 (list row (read-string (format "Tell “%s”: " (alist-get 'title row))
                                        nil 'magent-task-history nil t)))
               magent-sessions-mode)
  (when (string-blank-p text) (user-error "There is nothing to send"))
  (let-alist row
    (if-let* ((chat (magent-sessions--attached-chat .session)))
        (with-current-buffer chat
          (if (member (alist-get 'state (magent-board-row .session)) '("working" "waiting"))
              (magent-steer text)
            (magent-agent-shell-send-prompt text :no-focus t)))
      (magent-task-request
       "_magent/board/tell" `((sessionId . ,.session) (text . ,text)) .project
       (lambda (result)
         (message (if (equal (alist-get 'outcome result) "steered")
                      "Magent will read that before its next step"
                    "Sent")))))))

(defun magent-sessions--told ()
  "Return the row at point, which must be able to take a message."
  (let ((row (magent-sessions-table-row)))
    (let-alist row
      (if (and (equal .kind "child") (member .state '("working" "waiting")))
          row
        (magent-sessions--chat-row)))))

(defun magent-sessions-interrupt ()
  "Interrupt the session at point, or end the job and what it started."
  (interactive nil magent-sessions-mode)
  (let-alist (magent-sessions-table-row)
    (let ((chat (and .session (magent-sessions--attached-chat .session))))
      (cond (.job (magent-connection-request "_magent/jobs/cancel"
                                             `((owner . ,.owner) (id . ,.job))))
            ((not (member .state '("working" "waiting"))) (user-error "No turn is running there"))
            ((and chat (with-current-buffer chat (magent-agent-shell-processing-p)))
             (with-current-buffer chat (magent-agent-shell-interrupt t)))
            (t (magent-connection-request "_magent/board/interrupt"
                                          `((sessionId . ,.session))))))))

(defun magent-sessions-review ()
  "Review the changes of the session or the child agent at point."
  (interactive nil magent-sessions-mode)
  (let-alist (magent-sessions-table-row)
    (magent-board-mark-read .top.session)
    (magent-review-session (if .changes .session .top.session))))

(defun magent-sessions-mark-read ()
  "Mark the session at point as read."
  (interactive nil magent-sessions-mode)
  (magent-board-mark-read (alist-get 'session (magent-sessions-table-top))))

(defun magent-sessions-fork ()
  "Continue a copy of the session at point in a new chat, in the project itself."
  (interactive nil magent-sessions-mode)
  (let-alist (magent-sessions--chat-row)
    (magent-visit `((session . ,(alist-get 'sessionId (magent-connection-call
                                                       "_magent/board/fork"
                                                       `((sessionId . ,.session)))))
                    (project . ,.project)))))

(defun magent-sessions-rename ()
  "Give the session at point another title."
  (interactive nil magent-sessions-mode)
  (let-alist (magent-sessions--chat-row)
    (let ((title (read-string "Title: " nil nil .title t)))
      (when (string-blank-p title) (user-error "The title is empty"))
      (magent-connection-request "_magent/board/rename"
                                 `((sessionId . ,.session) (text . ,title))))))

(defun magent-sessions-delete ()
  "Delete the session at point for good, with its children and its files."
  (interactive nil magent-sessions-mode)
  (let-alist (magent-sessions--chat-row)
    (when .worktree (user-error "Apply this task or discard it first"))
    (when (yes-or-no-p (format "Delete “%s” for good? " .title))
      (magent-connection-call "session/delete" `((sessionId . ,.session)))
      (when-let* ((chat (magent-visit-chat .session))) (kill-buffer chat))
      (push .session magent-sessions--deleted)
      (run-hooks 'magent-board-changed-hook))))

(defun magent-sessions-new-task ()
  "Start a background task in the project of the session at point."
  (interactive nil magent-sessions-mode)
  (let ((project (if (tabulated-list-get-entry)
                     (alist-get 'project (magent-sessions-table-top))
                   (read-directory-name "Task in project: "))))
    (with-temp-buffer
      (setq default-directory (file-name-as-directory project))
      (call-interactively #'magent-task))))

(defun magent-sessions--settled-task ()
  "Return the row at point, which must be that of a task that is not running."
  (let ((row (magent-sessions-table-top)))
    (let-alist row
      (cond ((not .worktree) (user-error "This session has no worktree of its own"))
            ((member .state '("working" "waiting")) (user-error "This task has not finished"))
            (t row)))))

(defun magent-sessions-apply ()
  "Merge the changes of the task at point into its project's files."
  (interactive nil magent-sessions-mode)
  (magent-task-conclude "apply" (magent-sessions--settled-task)))

(defun magent-sessions-discard ()
  "Remove the worktree of the task at point.  Its changed files are kept aside."
  (interactive nil magent-sessions-mode)
  (let ((row (magent-sessions--settled-task)))
    (when (y-or-n-p (format "Discard the work of “%s”? " (alist-get 'title row)))
      (magent-task-conclude "discard" row))))

(defun magent-sessions--folder ()
  "Return the folder that the session at point works in."
  (let-alist (magent-sessions-table-top) (file-name-as-directory (or .worktree .project))))

(defun magent-sessions-dired ()
  "Open the folder that the session at point works in."
  (interactive nil magent-sessions-mode)
  (dired-other-window (magent-sessions--folder)))

(defun magent-sessions-magit ()
  "Open Magit, or else VC, where the session at point works."
  (interactive nil magent-sessions-mode)
  (if (require 'magit nil t)
      (magit-status-setup-buffer (magent-sessions--folder))
    (vc-dir (magent-sessions--folder))))

(provide 'magent-sessions-commands)
;;; magent-sessions-commands.el ends here
