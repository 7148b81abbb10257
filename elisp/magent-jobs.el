;;; magent-jobs.el --- A live tree of child agents and commands -*- lexical-binding: t -*-

;;; Commentary:

;; `magent-jobs' lists each open session that has jobs, with its child agents
;; and background commands below it.  It follows them while it is visible.

;;; Code:

(require 'let-alist)
(require 'magent-connection)
(require 'magent-history)
(require 'tabulated-list)

(defcustom magent-jobs-refresh-seconds 1
  "How often a visible list of jobs is brought up to date."
  :type 'number :group 'magent)

(defconst magent-jobs--faces
  '(("running" . warning) ("completed" . success) ("failed" . error)
    ("cancelled" . shadow) ("closed" . shadow)))

(defvar-local magent-jobs--timer nil)
(defvar-local magent-jobs--asking nil "Whether a request for the list is unanswered.")

(defvar-keymap magent-jobs-mode-map
  "RET" #'magent-jobs-open
  "k" #'magent-jobs-cancel)

(define-derived-mode magent-jobs-mode tabulated-list-mode "Magent Jobs"
  "List child agents and background commands.

\\{magent-jobs-mode-map}"
  (setq tabulated-list-format [("Job" 40 nil) ("Agent" 10 nil) ("State" 10 nil)
                               ("Time" 8 nil :right-align t) ("Cost" 8 nil :right-align t)
                               ("Detail" 0 nil)])
  (setq-local revert-buffer-function (lambda (&rest _) (magent-jobs--refresh)))
  (tabulated-list-init-header)
  (setq magent-jobs--timer (run-with-timer magent-jobs-refresh-seconds magent-jobs-refresh-seconds
                                           #'magent-jobs--tick (current-buffer)))
  (dolist (hook '(kill-buffer-hook change-major-mode-hook))
    (add-hook hook (lambda () (cancel-timer magent-jobs--timer)) nil t)))

;;;###autoload
(defun magent-jobs ()
  "Show the child agents and background commands of the open sessions."
  (interactive)
  (pop-to-buffer "*Magent Jobs*")
  (unless (derived-mode-p 'magent-jobs-mode)
    (magent-jobs-mode))
  (magent-jobs--refresh))

(defun magent-jobs-open ()
  "Show the transcript of the agent at point, or the unread output of the command."
  (interactive nil magent-jobs-mode)
  (let ((name (string-trim (aref (or (tabulated-list-get-entry) (user-error "No job here")) 0)))
        (session (alist-get 'session_id (tabulated-list-get-id))))
    (magent-connection-request
     (if session "_magent/session/export" "_magent/jobs/output")
     (if session `((sessionId . ,session) (format . "markdown")) (tabulated-list-get-id))
     (lambda (result)
       (magent-history--show (format "*Magent Job: %s*" name) (alist-get 'text result)
                             #'special-mode (magent-daemon-local-directory))))))

(defun magent-jobs-cancel ()
  "End the job at point and what it started.  All other jobs go on."
  (interactive nil magent-jobs-mode)
  (let ((job (tabulated-list-get-id))
        (buffer (current-buffer)))
    (unless (alist-get 'id job)
      (user-error "No job here"))
    (magent-connection-request "_magent/jobs/cancel" job
                               (lambda (_result)
                                 (when (buffer-live-p buffer)
                                   (with-current-buffer buffer (magent-jobs--refresh)))))))

(defun magent-jobs--tick (buffer)
  "Refresh BUFFER if someone can see it.  This never starts the daemon."
  (when (and (get-buffer-window buffer t) (magent-connection-open-p))
    (with-current-buffer buffer (magent-jobs--refresh))))

(defun magent-jobs--refresh ()
  "Ask for the jobs, and show them in this buffer."
  (unless magent-jobs--asking
    (let* ((buffer (current-buffer))
           (show (lambda (result)
                   (when (buffer-live-p buffer)
                     (with-current-buffer buffer (magent-jobs--show result))))))
      (setq magent-jobs--asking t)
      (magent-connection-request "_magent/jobs/list" nil show show))))

(defun magent-jobs--show (result)
  "Show RESULT, which holds either rows or an error's message."
  (setq magent-jobs--asking nil)
  (let-alist result
    (setq mode-line-process (cond (.message (list ": " (string-replace "%" "%%" .message)))
                                  ((seq-empty-p .rows) ": none")))
    (let ((entries (mapcar #'magent-jobs--entry .rows)))
      (unless (equal entries tabulated-list-entries)
        (setq tabulated-list-entries entries)
        (tabulated-list-print t)
        (dolist (window (get-buffer-window-list nil nil t))
          (set-window-point window (point)))))))

(defun magent-jobs--entry (row)
  "Return the tabulated list entry for ROW."
  (let-alist row
    (list `((owner . ,.owner) (id . ,.id) (session_id . ,.session_id))
          (vector (if .id
                      (format "%s%s %s" (make-string (* 2 .depth) ?\s) .id .name)
                    (propertize .name 'face 'bold))
                  (or .agent (if .id "command" ""))
                  (propertize .status 'face (cdr (assoc .status magent-jobs--faces)))
                  (if .seconds (format-seconds "%h:%z%m:%.2s" .seconds) "")
                  (if .cost (format "$%.3f" .cost) "")
                  .detail))))

(provide 'magent-jobs)
;;; magent-jobs.el ends here
