;;; magent-eval.el --- Evaluate an approved form in this Emacs -*- lexical-binding: t -*-

;;; Commentary:

;; The time limit works only while the form waits.  One that spins holds Emacs
;; until the user quits it; the daemon gives up on it by its own clock.

;;; Code:

(require 'let-alist)
(require 'magent-context)
(require 'magent-form)
(require 'magent-serve)

(defun magent-eval--serve (params)
  "Evaluate the form in PARAMS, in the origin buffer."
  (let-alist params
    (when (> (float-time) .deadline)
      (magent-serve-refuse "timeout" "Emacs was busy until the time was up, so nothing ran."))
    (with-current-buffer (cond ((not .buffer) (or (magent-context-buffer) (current-buffer)))
                               ((get-buffer .buffer))
                               (t (magent-serve-refuse
                                   "buffer_not_found"
                                   "The origin buffer %s is gone, so nothing ran." .buffer)))
      (with-timeout ((- .deadline (float-time))
                     (magent-serve-refuse "timeout" "Stopped at the time limit.  It may have had effects."))
        (magent-form-evaluate .form .root)))))

(magent-serve "_magent/eval/live" #'magent-eval--serve)

(provide 'magent-eval)
;;; magent-eval.el ends here
