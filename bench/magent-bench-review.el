;;; magent-bench-review.el --- Time each step of a review -*- lexical-binding: t -*-

;;; Code:

(require 'magent-bench-screen)
(require 'magent-test)

(defun magent-bench-review--time (name work done)
  "Call WORK, and redraw until DONE.  Return NAME and the times."
  (sit-for 0.5)
  (vconcat (list name) (magent-bench-time (lambda () (funcall work) (magent-bench-wait done)))))

(defun magent-bench-review--keys (name keys &optional text)
  "Time KEYS under NAME, until the selected window holds TEXT."
  (magent-bench-review--time
   name
   (lambda () (execute-kbd-macro (kbd keys)))
   (lambda ()
     (and (zerop (symbol-value 'magent-review--unanswered))
          (with-current-buffer (window-buffer)
            (save-excursion (goto-char 1) (search-forward (or text "") nil t)))))))

(defun magent-bench-review ()
  "Have the model change the project, review that, and return the times."
  (let ((session (magent-test-session)))
    (magent-test-prompt session "Change them.")
    (magent-test-prompt session "/diff") ; which waits until the turn's record is made
    (let ((rows (mapcar (lambda (step) (apply #'magent-bench-review--keys step))
                        '(("Open" "M-x magent-review-changes RET" "files to review")
                          ("Next hunk" "n") ("Accept it" "a") ("Reject the next" "k")
                          ("Take that back" "u") ("Fold a file" "M-n TAB") ("Fold all" "<backtab>")
                          ("Unfold all" "<backtab>") ("Go to the end" "M->")
                          ("Comment" "p c Why? RET" "# Why?")
                          ("Accept all" "A" "Nothing to") ("Take that back" "u" "files to review")
                          ("Reject all" "K y" "Nothing to") ("Take that back" "u" "files to review"))))
          (ended nil))
      (push (magent-bench-review--time
             "/undo"
             (lambda ()
               (magent-session-request session "session/prompt"
                                       `((sessionId . ,(magent-session-id session))
                                         (prompt . [((type . "text") (text . "/undo"))]))
                                       (lambda (_) (setq ended t))))
             (lambda () ended))
            (cdr (last rows)))
      (vconcat rows))))

;;; magent-bench-review.el ends here
