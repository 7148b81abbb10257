;;; magent-soak.el --- Work, answer and review until told to stop -*- lexical-binding: t -*-

;;; Code:

(require 'magent-question)
(require 'magent-review-buffer)
(require 'magent-test)

(defvar magent-soak--replies nil "What was answered in this turn.")

(defun magent-soak--answer ()
  "Answer each open question, decline it, or leave it for later."
  (dolist (buffer (match-buffers '(derived-mode . magent-question-mode)))
    (with-current-buffer buffer
      (pcase (random 5)
        (0 (magent-question-decline))
        ((and (or 1 2) number)
         (push (elt (alist-get 'choices (magent-question--at-point)) (1- number))
               magent-soak--replies)
         (magent-question-choose number))))))

(defun magent-soak--prompt (session prompt patience)
  "Send PROMPT to SESSION, and return how it ended.  After PATIENCE seconds, end Emacs."
  (let ((deadline (+ (float-time) patience))
        (ending nil))
    (magent-session-request
     session "session/prompt"
     `((sessionId . ,(magent-session-id session)) (prompt . [((type . "text") (text . ,prompt))]))
     (lambda (result) (setq ending (alist-get 'stopReason result)))
     (lambda (_failure) (setq ending "failed")))
    (while (and (not ending) (< (float-time) deadline))
      (accept-process-output nil 0.01))
    (unless ending
      (princ (format "%s got no answer.  The daemon has:\n%s" (magent-session-id session)
                     (alist-get 'tree (magent-connection-call "_magent/status")))
             #'external-debugging-output)
      (kill-emacs 1))
    ending))

(defun magent-soak-run (prompt stop patience)
  "Send PROMPT until the file STOP exists.  Print each turn's end and replies as JSON.
A turn may take PATIENCE seconds."
  (magent-mode)
  (run-at-time 0 0.1 #'magent-soak--answer)
  (let ((inhibit-message t) session)
    (while (not (file-exists-p stop))
      (if (not session)
          (when (setq session (ignore-error ert-test-failed (magent-test-session)))
            (magent-review-session (magent-session-id session))) ; which keeps up from now on
        (setq magent-soak--replies nil)
        (let ((ending (magent-soak--prompt session prompt patience)))
          (princ (json-serialize (vector (magent-session-id session) ending
                                         (vconcat magent-soak--replies))))
          (terpri))))))

;;; magent-soak.el ends here
