;;; magent-gradually.el --- Long work in short steps -*- lexical-binding: t -*-

;;; Commentary:

;; Between two steps Emacs reads keys and redraws.
;;
;; Collecting garbage is a step too.  It takes tens of milliseconds, and by
;; default comes after every 800 KB, so one redraw of a chat could hold several.

;;; Code:

(defvar org-modules)

(defconst magent-gradually--threshold (* 64 1024 1024)
  "The value of `gc-cons-threshold' while Magent works, unless it is higher.")

(defvar magent-gradually--usual nil "The threshold to go back to, while it is raised.")
(defvar magent-gradually--timer nil "The timer that goes back to it.")

(defun magent-gradually-defer-gc (&rest _)
  "Put off collecting garbage until a second has passed without a call of this.
A `let' would not do: Emacs would collect as it ends, within the same pause."
  (when (< (default-toplevel-value 'gc-cons-threshold) magent-gradually--threshold)
    (setq magent-gradually--usual (default-toplevel-value 'gc-cons-threshold))
    (set-default-toplevel-value 'gc-cons-threshold magent-gradually--threshold))
  (when magent-gradually--timer (cancel-timer magent-gradually--timer))
  (setq magent-gradually--timer (run-at-time 1 nil #'magent-gradually--resume-gc)))

(defun magent-gradually--deferring-p ()
  "Return non-nil if the threshold is raised, and nobody has set it since."
  (and magent-gradually--usual
       (eql (default-toplevel-value 'gc-cons-threshold) magent-gradually--threshold)))

(defun magent-gradually--resume-gc ()
  "Give the user's threshold back."
  (when (magent-gradually--deferring-p)
    (set-default-toplevel-value 'gc-cons-threshold magent-gradually--usual))
  (setq magent-gradually--usual nil))

(defun magent-gradually-collect ()
  "Collect the garbage that was put off, if there is enough.  Return non-nil if so."
  (and (magent-gradually--deferring-p) (garbage-collect-maybe 4)))

(defun magent-gradually (steps)
  "Call the functions STEPS in order, and let Emacs run between them."
  (magent-gradually-defer-gc)
  (unless (magent-gradually-collect) (funcall (pop steps)))
  (when steps (run-at-time 0 nil #'magent-gradually steps)))

(defun magent-gradually-require (feature)
  "Load FEATURE in as short a step as can be.  Return nil if it is missing.
A third of the time would go on asking which handler each file's name needs."
  (magent-gradually-defer-gc)
  (let* ((compressed (rassq 'jka-compr-handler file-name-handler-alist))
         (added (let ((file-name-handler-alist (and compressed (list compressed))))
                  (require feature nil t)
                  (remove compressed file-name-handler-alist))))
    (setq file-name-handler-alist (delete-dups (append added file-name-handler-alist))))
  (featurep feature))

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
