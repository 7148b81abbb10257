;;; magent-session.el --- Sessions that share the connection -*- lexical-binding: t -*-

;;; Commentary:

;; Routes each ACP message to the session that it is for, and resumes a
;; session when the connection is new.  Nothing here needs agent-shell.

;;; Code:

(require 'cl-lib)
(require 'let-alist)
(require 'magent-board)
(require 'magent-connection)
(require 'magent-hooks)
(require 'magent-options)
(require 'magent-origin)
(require 'seq)

(cl-defstruct (magent-session (:constructor magent-session--create) (:copier nil))
  "A session of the daemon, as one buffer sees it.
DELIVER gets each update and permission request.  STATE is `attached',
`resuming' or nil.  WAITING holds functions to call once it has resumed.
COMMANDS is the vector of slash commands last advertised."
  id directory projectp buffer deliver state waiting mcp-servers commands)

(defvar magent-session--all nil "The open sessions, newest first.")

(defvar-local magent-session-current nil "The session that this buffer shows.")
(put 'magent-session-current 'permanent-local t)

(defun magent-session-create (deliver)
  "Return a session for the current buffer, whose messages go to DELIVER.
It gets its id from the first request that opens one."
  (require 'magent-attention)           ; which needs this file
  (let ((root (magent-origin-project-root)))
    (setq magent-session-current
          (magent-session--create :directory (or root (expand-file-name default-directory))
                                  :projectp (and root t)
                                  :buffer (current-buffer)
                                  :deliver deliver))
    (add-hook 'after-save-hook #'magent-session--report-save)
    (push magent-session-current magent-session--all)
    magent-session-current))

(defun magent-session-list ()
  "Return the open sessions, newest first."
  magent-session--all)

(defun magent-session-find (id)
  "Return the open session that has ID, or nil."
  (and id (cl-find id magent-session--all :key #'magent-session-id :test #'equal)))

(defun magent-session-here ()
  "Return this buffer's session, or else its project's newest that is no task."
  (or magent-session-current
      (let ((directory (or (magent-origin-project-root) (expand-file-name default-directory))))
        (seq-find (lambda (session)
                    (and (equal directory (magent-session-directory session))
                         (not (magent-session--task-p session))))
                  magent-session--all))))

(defun magent-session--task-p (session)
  "Return non-nil if SESSION is a background task, which has files of its own."
  (equal (alist-get 'kind (magent-board-row (magent-session-id session))) "task"))

(defun magent-session-required ()
  "Return `magent-session-here', which must be ready for requests."
  (let ((session (magent-session-here)))
    (unless (and session (magent-session-id session))
      (user-error "No Magent chat is open here.  Start one with `magent-start'"))
    session))

(defun magent-session-request (session method params &optional on-success on-failure)
  "Call METHOD with PARAMS for SESSION, resuming it first if need be.
ON-SUCCESS and ON-FAILURE are as for `magent-connection-request'."
  (let* ((params (magent-session--complete session method params))
         (send (lambda (&optional failure)
                 (if failure
                     (funcall (or on-failure #'magent-connection-show-error) failure)
                   (magent-connection-request method params on-success on-failure)))))
    (cond ((or (member method '("session/new" "session/load" "session/resume"))
               (and (equal method "session/fork") (not (magent-session-id session))))
           (magent-session--open session method params on-success on-failure))
          ((or (not (assq 'sessionId params)) (eq (magent-session-state session) 'attached))
           (funcall send))
          (t (push send (magent-session-waiting session))
             (magent-session-resume session)))))

(defun magent-session-notify (session method params)
  "Send the notification METHOD with PARAMS, after SESSION's earlier requests."
  (if (eq (magent-session-state session) 'resuming)
      (push (lambda (&optional _failure) (magent-connection-notify method params))
            (magent-session-waiting session))
    (magent-connection-notify method params)))

(defun magent-session-abort (session)
  "End all that SESSION runs.  Its next request resumes it."
  (when (and (magent-session-state session) (magent-session-id session))
    (setf (magent-session-state session) nil)
    (magent-connection-request "session/close" `((sessionId . ,(magent-session-id session))))))

(defun magent-session-close (session)
  "Forget SESSION, and end all that it runs unless it is a background task."
  (setq magent-session--all (delq session magent-session--all))
  (cond ((not (magent-session--task-p session)) (magent-session-abort session))
        ((magent-session-state session)
         (setf (magent-session-state session) nil)
         (magent-connection-request "_magent/task/leave"
                                    `((sessionId . ,(magent-session-id session)))))))

(defun magent-session--complete (session method params)
  "Return PARAMS for METHOD, with SESSION's folder and origin."
  (let* ((directory (magent-session-directory session))
         (projectp (magent-session-projectp session))
         (meta (pcase method
                 ("initialize" nil)
                 ;; Sent around every prompt, so kept small.
                 ("session/list" `((magent (is_project . ,(magent-json-boolean projectp)))))
                 (_ (with-current-buffer (magent-session-buffer session)
                      (magent-origin-meta method params directory projectp))))))
    `((cwd . ,directory)
      (_meta . ,meta)
      ,@(seq-remove (lambda (field) (memq (car field) '(cwd _meta))) params))))

(defun magent-session--open (session method params on-success on-failure)
  "Give SESSION its id by calling METHOD with PARAMS.
Then call ON-SUCCESS or ON-FAILURE."
  (setf (magent-session-mcp-servers session) (alist-get 'mcpServers params))
  ;; A load's history arrives before its answer.
  (unless (equal method "session/fork")
    (magent-session--claim session (alist-get 'sessionId params)))
  (magent-connection-request
   method params
   (lambda (result)
     (magent-session--claim session (or (alist-get 'sessionId result) (magent-session-id session)))
     (setf (magent-session-state session) 'attached)
     (unless (memq session magent-session--all) ; its buffer was killed meanwhile
       (magent-session-close session))
     (when on-success (funcall on-success result)))
   on-failure))

(defun magent-session--claim (session id)
  "Route the messages for ID to SESSION, and no longer to any other."
  (dolist (other magent-session--all)
    (when (and id (not (eq other session)) (equal id (magent-session-id other)))
      (setf (magent-session-state other) nil)))
  (when (memq session magent-session--all)
    (setq magent-session--all (cons session (delq session magent-session--all))))
  (setf (magent-session-id session) id))

(defun magent-session-resume (session)
  "Attach SESSION to the connection, then send what was waiting for that."
  (unless (magent-session-state session)
    (setf (magent-session-state session) 'resuming)
    (let ((release (lambda (&optional failure)
                     (let ((waiting (nreverse (magent-session-waiting session))))
                       (setf (magent-session-waiting session) nil)
                       (when failure (setf (magent-session-state session) nil))
                       (dolist (send waiting) (funcall send failure))))))
      (magent-session-request
       session "session/resume"
       `((sessionId . ,(magent-session-id session))
         (mcpServers . ,(or (magent-session-mcp-servers session) [])))
       (lambda (_result) (funcall release))
       release))))

(defun magent-session--route (message)
  "Hand MESSAGE to its session.  Return nil if it has none here."
  (let-alist message
    (when-let* ((session (magent-session-find .params.sessionId)))
      (when .params.update.availableCommands
        (setf (magent-session-commands session) .params.update.availableCommands))
      (if (equal .method "_magent/session/detached")
          (setf (magent-session-state session) nil)
        (funcall (magent-session-deliver session) message))
      t)))

(defun magent-session--report-save ()
  "Tell the daemon of a save, so that no undo takes it for the agent's work."
  (when (and buffer-file-name (magent-connection-open-p) (not (file-remote-p buffer-file-name)))
    (magent-connection-notify "_magent/saved" `((path . ,(file-truename buffer-file-name))))))

(defun magent-session--disconnected ()
  "Note that no session is attached, and watch for the daemon's return."
  (let ((lost (seq-filter (lambda (session) (eq (magent-session-state session) 'attached))
                          magent-session--all)))
    (dolist (session lost)
      (setf (magent-session-state session) nil))
    ;; A remote one waits for its next prompt, since TRAMP may block or ask for a password.
    (magent-session--watch
     (seq-remove (lambda (session) (file-remote-p (magent-session-directory session))) lost))))

(defun magent-session--watch (lost)
  "Resume the sessions LOST once, when that would not undo a `magent stop'."
  (when lost
    (run-at-time
     2 nil
     (lambda ()
       (let ((lost (seq-remove #'magent-session-state
                               (seq-intersection lost magent-session--all #'eq))))
         (if (or (magent-connection-open-p) (magent-daemon-wanted-p))
             (mapc #'magent-session-resume lost)
           (magent-session--watch lost)))))))

(setq magent-connection-route-function #'magent-session--route)
(add-hook 'magent-origin-settings-functions #'magent-options-overrides)
(add-hook 'magent-connection-closed-hook #'magent-session--disconnected)

(provide 'magent-session)
;;; magent-session.el ends here
