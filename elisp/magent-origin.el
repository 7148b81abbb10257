;;; magent-origin.el --- Where a request comes from -*- lexical-binding: t -*-

;;; Commentary:

;; Each request for a session carries the project, the environment and the
;; options that the user set in Emacs.  Prompts and Magent's own methods also
;; carry the origin buffer.

;;; Code:

(require 'magent-context)
(require 'magent-json)

(autoload 'magent-gptel-models "magent-gptel")
(declare-function project-root "project")
(declare-function projectile-project-root "ext:projectile")

(defcustom magent-project-root-function nil
  "Function that returns the current buffer's project root, or nil.
When it finds none, Projectile and then project.el are asked."
  :type '(choice (const nil) function)
  :group 'magent)

(defvar magent-origin-settings-functions nil
  "Functions that each return an alist of config.toml keys to override.")

(defvar magent-origin-functions nil
  "Functions that each return an alist of more fields for the origin.
They get the method, its parameters and the session's folder.")

(defun magent-origin-project-root ()
  "Return the current buffer's project root, or nil."
  (when-let* ((root (or (and magent-project-root-function (funcall magent-project-root-function))
                        (and (bound-and-true-p projectile-mode) (projectile-project-root))
                        (when-let* ((project (project-current))) (project-root project)))))
    (file-name-as-directory (expand-file-name root))))

(defun magent-origin-meta (method params directory projectp)
  "Return `_meta' for a call of METHOD with PARAMS, from the current buffer.
The session is in DIRECTORY, which is a project's root if PROJECTP.
The environment is that of the project's latest buffer, where envrc sets it."
  `((magent
     (is_project . ,(magent-json-boolean projectp))
     (environment . ,(with-current-buffer (or (magent-context-project-buffer directory)
                                              (current-buffer))
                       (magent-origin-environment)))
     (emacs_directory . ,(expand-file-name user-emacs-directory))
     (emacs_program . ,(expand-file-name invocation-name invocation-directory))
     ,@(and (featurep 'gptel) `((gptel_models . ,(magent-gptel-models))))
     ,@(when (or (equal method "session/prompt") (string-prefix-p "_magent/" method))
         (magent-context-fields params directory projectp))
     (settings . ,(apply #'append (mapcar #'funcall magent-origin-settings-functions)))
     ,@(apply #'append (mapcar (lambda (function) (funcall function method params directory))
                               magent-origin-functions)))
    ,@(alist-get '_meta params)))

(defun magent-origin-params (method params)
  "Return PARAMS for METHOD, with the current buffer's project and origin."
  (let* ((root (magent-origin-project-root))
         (directory (or root (expand-file-name default-directory))))
    `((cwd . ,directory) (_meta . ,(magent-origin-meta method params directory root)) ,@params)))

(defun magent-origin-environment ()
  "Return the current buffer's environment as a hash table."
  (let ((table (make-hash-table :test #'equal)))
    (dolist (entry (reverse process-environment) table)
      (if-let* ((equals (string-search "=" entry)))
          (puthash (substring entry 0 equals) (substring entry (1+ equals)) table)
        (remhash entry table)))))

(provide 'magent-origin)
;;; magent-origin.el ends here
