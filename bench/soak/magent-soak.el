;;; magent-soak.el --- Work, answer and review until told to stop -*- lexical-binding: t -*-

;;; Code:

(require 'magent-question)
(require 'magent-review-buffer)
(require 'magent-test)

(defvar magent-soak--replies nil "What was answered in this turn.")

(defun magent-soak--answer ()
  "Answer the open question, decline it, or leave it for later."
  (when-let* ((buffer (get-buffer "*Magent question*")))
    (with-current-buffer buffer
      (pcase (random 5)
        (0 (magent-question-decline))
        ((and (or 1 2) number)
         (push (elt (alist-get 'choices (magent-question--at-point)) (1- number))
               magent-soak--replies)
         (magent-question-choose number))))))

(defun magent-soak-run (prompt stop)
  "Send PROMPT until the file STOP exists.  Print each turn's end and replies as JSON."
  (magent-mode)
  (run-at-time 0 0.1 #'magent-soak--answer)
  (let ((inhibit-message t) session)
    (while (not (file-exists-p stop))
      (if (not session)
          (when (setq session (ignore-error ert-test-failed (magent-test-session)))
            (magent-review-session (magent-session-id session))) ; which keeps up from now on
        (setq magent-soak--replies nil)
        (let ((ending (magent-test-prompt session prompt)))
          (princ (json-serialize (vector (magent-session-id session) ending
                                         (vconcat magent-soak--replies))))
          (terpri))))))

;;; magent-soak.el ends here
