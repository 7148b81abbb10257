;;; magent-hooks.el --- Hook functions around tools and turns -*- lexical-binding: t -*-

;;; Commentary:

;; Each function gets a plist with :session and :directory, and for a tool
;; also :tool, :arguments (an alist) and :file.  It objects by returning a
;; string or by signaling an error.  Any other value means no objection, and
;; never allows what the rules do not.
;;
;; Each request tells the daemon which hooks have functions, so an empty one
;; costs nothing.

;;; Code:

(require 'let-alist)
(require 'magent-json)
(require 'magent-origin)
(require 'magent-serve)

(defcustom magent-before-tool-functions nil
  "Functions called with a plist before each tool call.
One that returns a string stops the call, and the model reads that string."
  :type 'hook
  :group 'magent)

(defcustom magent-after-edit-functions nil
  "Functions called with a plist after a tool has changed a file.
The model reads each string that they return."
  :type 'hook
  :group 'magent)

(defcustom magent-end-of-turn-functions nil
  "Functions called with a plist when the model has given its answer.
One that returns a string sends the model back to work on it."
  :type 'hook
  :group 'magent)

(defconst magent-hooks--points
  '(("before_tool" . magent-before-tool-functions)
    ("after_edit" . magent-after-edit-functions)
    ("end_of_turn" . magent-end-of-turn-functions)))

(defun magent-hooks--in-use ()
  "Return the setting that names the hooks which have functions."
  (when-let* ((points (mapcan (lambda (point) (and (default-value (cdr point)) (list (car point))))
                              magent-hooks--points)))
    `((editor_hooks . ,(vconcat points)))))

(defun magent-hooks--run (params)
  "Run the hook that PARAMS names, and return a vector of the objections."
  (let-alist params
    (let ((event (list :session .session
                       :directory (file-name-as-directory (concat .host .directory))
                       :tool .tool
                       :arguments (and .arguments (ignore-errors (magent-json-parse .arguments)))
                       :file (and .file (concat .host .file))))
          objections)
      (with-temp-buffer
        (setq default-directory (plist-get event :directory))
        (run-hook-wrapped (cdr (assoc .point magent-hooks--points))
                          (lambda (function)
                            (let ((said (magent-hooks--call function event)))
                              (when (stringp said) (push said objections)))
                            nil)))
      (vconcat (nreverse objections)))))

(defun magent-hooks--call (function event)
  "Return what FUNCTION returns for EVENT, or the message of its error."
  (condition-case failure
      (pcase (save-current-buffer (funcall function event))
        ("" "A hook function objected")
        (said said))
    (error (error-message-string failure))))

(add-hook 'magent-origin-settings-functions #'magent-hooks--in-use)
(magent-serve "_magent/hooks/run" #'magent-hooks--run)

(provide 'magent-hooks)
;;; magent-hooks.el ends here
