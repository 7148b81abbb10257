;;; magent-action-project.el --- A project's own Action files -*- lexical-binding: t -*-

;;; Commentary:

;; The daemon sends the approved contents of .magent/actions/*.el when they
;; differ from those loaded here.  Emacs never reads those files itself.

;;; Code:

(require 'let-alist)
(require 'magent-action)
(require 'magent-permissions)

(defvar magent-action-project--failure nil "Why the latest load failed, or nil.")

(defun magent-action-project--load (params)
  "Replace a project's file registrations with those of the sources in PARAMS."
  (let-alist params
    (unless (equal .digest (magent-action-registry-digest .root))
      (magent-action-registry-set-project
       .root .digest
       (condition-case failure
           (seq-mapcat (pcase-lambda ((seq name source))
                         (magent-action-project--evaluate .root name source))
                       .files)
         (error (setq magent-action-project--failure (error-message-string failure))
                (display-warning 'magent magent-action-project--failure :error)
                nil)))))
  nil)

(defun magent-action-project--evaluate (root name source)
  "Evaluate SOURCE, the Action file NAME of ROOT.  Return what it registers."
  (let* ((file (concat root "/.magent/actions/" name))
         (magent-action-registry-loading (list file root)))
    (condition-case failure
        (with-temp-buffer
          (insert source)
          (setq lexical-binding t)
          (let ((load-file-name file)) (eval-region (point-min) (point-max))))
      (error (error "Cannot load %s: %s" file (error-message-string failure))))
    (let ((specs (reverse (cddr magent-action-registry-loading))))
      ;; Another project may define a function of the same name.
      (dolist (spec specs specs)
        (cl-callf indirect-function (magent-action-spec-workflow spec))))))

(defun magent-action-project--root ()
  "Return the current buffer's project root."
  (magent-action-registry-scope
   (or (magent-origin-project-root) (user-error "This buffer is in no project"))))

;;;###autoload
(defun magent-action-trust-project ()
  "Ask whether to trust this project's .magent files, then load its Actions."
  (interactive)
  (magent-action-discover)
  (magent-trust-project)
  (magent-action-reload-project))

;;;###autoload
(defun magent-action-reload-project ()
  "Evaluate this project's approved Action files again."
  (interactive)
  (let ((root (magent-action-project--root)))
    (setq magent-action-project--failure nil)
    (magent-action-registry-set-project root nil nil)
    (let ((count (seq-count #'magent-action-spec-file (magent-action-discover))))
      (cond (magent-action-project--failure (user-error "%s" magent-action-project--failure))
            ((magent-action-registry-digest root)
             (message "Loaded %d project %s" count (ngettext "Action" "Actions" count)))
            (t (message "This project has no approved Action files"))))))

;;;###autoload
(defun magent-action-forget-project-trust ()
  "Stop trusting this project's .magent files, and remove their Actions."
  (interactive)
  (magent-forget-project-trust)
  (magent-action-registry-set-project (magent-action-project--root) nil nil))

(magent-serve "_magent/action-project/load" #'magent-action-project--load)

(provide 'magent-action-project)
;;; magent-action-project.el ends here
