;;; magent-task.el --- Hand work to a session in the background -*- lexical-binding: t -*-

;;; Commentary:

;; A task is a session with a git worktree of its own.  `magent-sessions' lists
;; it, and applies or discards its work.

;;; Code:

(require 'let-alist)
(require 'magent-attention)
(require 'magent-origin)

(declare-function magent-org-remember "magent-org")

(defvar magent-task-history nil "Prompts that were sent to sessions out of sight.")

(defun magent-task-request (method params project on-success)
  "Call METHOD with PARAMS and this Emacs's environment for PROJECT.
ON-SUCCESS gets the result."
  (magent-connection-request
   method `((_meta . ,(magent-origin-meta method params project t)) ,@params) on-success))

(defun magent-task--root ()
  "Return the root of the current project."
  (or (and magent-session-current (magent-session-directory magent-session-current))
      (magent-origin-project-root)
      (user-error "A task needs a git project, and this buffer is in none")))

;;;###autoload
(defun magent-task (prompt)
  "Have a new session work on PROMPT in a git worktree of this project.
You stay where you are.  The text of an active region goes with the prompt."
  (interactive
   (let* ((root (magent-task--root))
          (prompt (read-string (format "Task in %s: "
                                       (file-name-nondirectory (directory-file-name root)))
                               nil 'magent-task-history nil t)))
     ;; The worktree is made from what is on disk.
     (save-some-buffers nil (lambda ()
                              (and buffer-file-name (magent-context-below-p (current-buffer) root))))
     (list prompt)))
  (when (string-blank-p prompt) (user-error "The prompt is empty"))
  (let ((root (magent-task--root)))
    (magent-task-request
     "_magent/task/start"
     `((cwd . ,root) (prompt . ,(vconcat `(((type . "text") (text . ,prompt))) (magent-task--region))))
     root
     (lambda (result)
       (let-alist result
         (when (featurep 'magent-org) (magent-org-remember .sessionId prompt))
         (message "Task started.  %s" (if (string-empty-p .warning)
                                          (substitute-command-keys "\\[magent-sessions] lists it")
                                        .warning))))))
  (deactivate-mark))

(defun magent-task--region ()
  "Return a list of the content block for the active region, or nil."
  (when (use-region-p)
    `(((type . "resource")
       (resource (uri . ,(concat "region:" (buffer-name)))
                 (text . ,(buffer-substring-no-properties (region-beginning) (region-end))))))))

(defun magent-task-conclude (verb row)
  "Do VERB, which is \"apply\" or \"discard\", to the task in ROW."
  (let-alist row
    (magent-task-request (concat "_magent/task/" verb) `((sessionId . ,.session)) .project
                         (lambda (result) (message "%s" (alist-get 'text result))))))

(provide 'magent-task)
;;; magent-task.el ends here
