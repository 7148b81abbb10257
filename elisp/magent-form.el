;;; magent-form.el --- Evaluate one form from the agent -*- lexical-binding: t -*-

;;; Commentary:

;; The user's Emacs loads this for `emacs_eval_live', and a disposable one for
;; `emacs_eval'.  So it requires nothing.

;;; Code:

(defvar magent-project-root nil
  "While the agent's form is evaluated, the session's folder.  It may be remote.")

(defconst magent-form--max-length 200000)

(defun magent-form--read (text)
  "Return the one form in TEXT."
  (pcase-let ((`(,form . ,end) (read-from-string text)))
    (unless (string-match-p "\\`\\(?:[ \t\r\n]\\|;.*\\)*\\'" (substring text end))
      (error "Give exactly one form.  Wrap several in `progn'"))
    form))

(defun magent-form-evaluate (text root)
  "Evaluate the form in TEXT for a session in ROOT.  Return its printed value."
  (let* ((magent-project-root root)
         (printed (prin1-to-string (eval (magent-form--read text) t)
                                   nil '(t (level . 20) (length . 1000)))))
    (if (length> printed magent-form--max-length)
        (concat (substring printed 0 magent-form--max-length) "\n[The rest is left out.]")
      printed)))

(defun magent-form-batch ()
  "Evaluate a form, and exit.  Standard input has it and the root, a line each.
Both are in base 64.  Only the value goes to standard output."
  (let* ((coding-system-for-write 'utf-8-unix)
         (receive (lambda ()
                    (decode-coding-string (base64-decode-string (read-from-minibuffer ""))
                                          'utf-8-unix)))
         (text (funcall receive))
         (root (funcall receive)))
    (setq locale-coding-system 'utf-8-unix)
    (condition-case failure
        (princ (let ((standard-output #'external-debugging-output)
                     (coding-system-for-write nil))
                 (magent-form-evaluate text root)))
      (t (message "%s" (error-message-string failure))
         (kill-emacs 1)))
    (kill-emacs 0)))

(provide 'magent-form)
;;; magent-form.el ends here
