;;; magent-action-commit.el --- Draft a commit message -*- lexical-binding: t -*-

;;; Commentary:

;; The Emacs side of the commit-message Action: it puts the draft where the
;; user can edit it.  Nothing is committed, and no text is replaced.

;;; Code:

(require 'magent-action)

;;;###autoload
(defun magent-action-run-commit-message (&optional hint)
  "Draft a commit message from the staged diff.  A prefix argument reads a HINT."
  (interactive (list (and current-prefix-arg (read-string "What should it say? "))))
  (magent-action-run "commit-message" :argument hint))

(defun magent-action-commit--place (params)
  "Put the draft in PARAMS in the commit buffer, or else in the kill ring.
Return a sentence that says where it is."
  (let* ((invocation (magent-action-invocation-for (alist-get 'handle params)))
         (buffer (and invocation (magent-action-invocation-origin-buffer invocation)))
         (text (alist-get 'text params)))
    (if (or (not (buffer-live-p buffer)) (buffer-local-value 'buffer-read-only buffer))
        (progn (kill-new text) "The draft is in the kill ring.")
      (with-current-buffer buffer
        (undo-boundary)
        (save-excursion
          (goto-char (point-min))
          (when (looking-at "Summary: ") (goto-char (match-end 0))) ; log-edit's header
          (insert text (if (eolp) "\n" "\n\n")))
        (format "The draft is in %s." (buffer-name))))))

(magent-serve "_magent/action-commit/place" #'magent-action-commit--place)

(provide 'magent-action-commit)
;;; magent-action-commit.el ends here
