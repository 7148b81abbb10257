;;; magent-history.el --- A session's patch, export and fork -*- lexical-binding: t -*-

;;; Commentary:

;; Commands for what a session has done so far.

;;; Code:

(require 'diff-mode)
(require 'magent-agent-shell)
(require 'magent-gradually)
(require 'magent-show)

(defun magent-history--call (method params on-result)
  "Call METHOD with PARAMS for the chat of this project, then ON-RESULT."
  (let ((session (magent-session-required)))
    (magent-session-request session method `((sessionId . ,(magent-session-id session)) ,@params)
                            (lambda (result) (funcall on-result result session)))))

(defun magent-history-show-patch ()
  "Show what every turn of this project's chat changed, in `diff-mode'."
  (magent-history--call
   "_magent/session/changes" '((wholeSession . t))
   (lambda (result session)
     (let-alist result
       (let ((notes (mapconcat (lambda (note) (format "# %s\n" note)) .notes)))
         (if (string-empty-p .patch)
             (message "%s" (string-trim (concat "No changes to show\n" notes)))
           (magent-show-document "*Magent changes*" (concat notes .patch)
                                (lambda () (diff-mode) (read-only-mode))
                                (magent-session-directory session))))))))

;;;###autoload
(defun magent-export-session (format)
  "Show this project's chat as a document in FORMAT, ready to be saved."
  (interactive (list (completing-read "Export as: " '("org" "markdown" "json") nil t nil nil "org")))
  (magent-history--call
   "_magent/session/export" `((format . ,format))
   (lambda (result session)
     (let ((show (apply-partially #'magent-show-document
                                  (format "*Magent %s.%s*" (magent-session-id session) format)
                                  (alist-get 'text result)))
           (directory (magent-session-directory session)))
       (pcase format
         ("org" (magent-gradually-with-org (lambda () (funcall show #'org-mode directory))))
         ("json" (funcall show #'js-json-mode directory))
         (_ (funcall show (if (fboundp 'markdown-mode) 'markdown-mode #'text-mode) directory)))))))

;;;###autoload
(defun magent-fork-session (&optional last-turn)
  "Continue a copy of this project's chat in a new shell.
With a numeric prefix argument, keep only the turns up to LAST-TURN."
  (interactive (list (and current-prefix-arg (prefix-numeric-value current-prefix-arg))))
  (magent-history--call
   "session/fork" `((lastTurn . ,(or last-turn :null)))
   (lambda (result session)
     (with-current-buffer (magent-session-buffer session)
       (magent-agent-shell-start (alist-get 'sessionId result))))))

(provide 'magent-history)
;;; magent-history.el ends here
