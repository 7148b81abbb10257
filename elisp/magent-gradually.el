;;; magent-gradually.el --- Long work in short steps -*- lexical-binding: t -*-

;;; Commentary:

;; Between two steps Emacs reads keys and redraws.

;;; Code:

(defvar org-modules)

(defun magent-gradually-step (function &rest arguments)
  "Call FUNCTION with ARGUMENTS, and collect its garbage once, afterwards.
By default Emacs collects after every 800 KB, which can triple a step's time."
  (let ((gc-cons-threshold (max gc-cons-threshold (* 64 1024 1024))))
    (apply function arguments)))

(defun magent-gradually (steps)
  "Call the functions STEPS in order: the first now, and each other from a timer."
  (magent-gradually-step (car steps))
  (when (cdr steps) (run-at-time 0 nil #'magent-gradually (cdr steps))))

(defun magent-gradually--load (features then)
  "Load FEATURES, one in each step, and call THEN.  A missing one is passed over."
  (magent-gradually
   (append (mapcar (lambda (feature) (lambda () (require feature nil t)))
                   (seq-remove #'featurep features))
           (list then))))

(defun magent-gradually-with-org (function)
  "Call FUNCTION once all that `org-mode' needs is loaded.
Loading it at once would stop Emacs for a quarter of a second."
  (magent-gradually--load
   '(org-src org-table org org-element)
   (lambda ()
     (magent-gradually--load
      ;; Org's links to Gnus, which are on by default, bring most of Gnus.
      (append (and (memq 'ol-gnus org-modules) '(mml message gnus gnus-start gnus-group gnus-sum))
              org-modules)
      function))))

(provide 'magent-gradually)
;;; magent-gradually.el ends here
