;;; magent-permissions.el --- Trust a project, and bypass approvals -*- lexical-binding: t -*-

;;; Commentary:

;; The daemon decides and remembers.  These commands only ask the user.

;;; Code:

(require 'let-alist)
(require 'magent-connection)
(require 'magent-options)
(require 'magent-origin)
(require 'magent-show)

(defun magent-permissions--call (method &rest params)
  "Call METHOD with PARAMS for the current buffer's project."
  (let ((root (or (magent-origin-project-root) (user-error "This buffer is in no project"))))
    (magent-connection-call method `((cwd . ,root) (_meta (magent (is_project . t))) ,@params))))

;;;###autoload
(defun magent-trust-project ()
  "Show this project's .magent files, and ask whether to trust them.
Trusted files can loosen the rules and run code.  Any change ends the trust.
Return non-nil if they are trusted now."
  (interactive)
  (let-alist (magent-permissions--call "_magent/trust/review")
    (cond ((not .review) (ignore (message "This project has no files that need trust")))
          (.trusted (message "This project is trusted as it is"))
          ((magent-permissions--agrees-p .review)
           (magent-permissions--call "_magent/trust/approve" `(digest . ,.digest))
           (message "Trusted until these files change")))))

(defun magent-permissions--agrees-p (review)
  "Show the text REVIEW, and return non-nil if the user trusts it."
  (let ((buffer (magent-show-text "*magent-trust*" review)))
    (unwind-protect
        (save-window-excursion
          (pop-to-buffer buffer)
          (yes-or-no-p "Trust these files to change the rules and to run code? "))
      (kill-buffer buffer))))

;;;###autoload
(defun magent-forget-project-trust ()
  "Stop trusting this project's .magent files."
  (interactive)
  (magent-permissions--call "_magent/trust/forget")
  (message "This project is no longer trusted"))

;;;###autoload
(defun magent-toggle-bypass-permission (&optional arg)
  "Toggle whether tools run unasked, from the next prompt on.
With ARG, turn that on if it is positive and off otherwise.  What the rules
deny stays denied, and the eval tools still ask."
  (interactive "P")
  (setq magent-bypass-permission
        (if arg (> (prefix-numeric-value arg) 0) (not (eq magent-bypass-permission t))))
  (message "From the next prompt on, Magent %s"
           (if magent-bypass-permission "runs tools without asking" "asks as the rules say")))

(provide 'magent-permissions)
;;; magent-permissions.el ends here
