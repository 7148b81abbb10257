;;; magent-action-approval.el --- Approvals with no chat to show them -*- lexical-binding: t -*-

;;; Commentary:

;; Each question gets a buffer with the whole command or diff.  The buffer is
;; shown but not selected, so that a key meant for another cannot answer it.

;;; Code:

(require 'diff-mode)
(require 'let-alist)
(require 'magent-action-invocation)
(require 'magent-show)

(defvar-local magent-action-approval--answer #'ignore)
(defvar-local magent-action-approval--always nil)

(defvar-keymap magent-action-approval-mode-map
  "y" #'magent-action-approval-allow
  "!" #'magent-action-approval-always
  "n" #'magent-action-approval-reject
  "q" #'magent-action-approval-reject)

(define-derived-mode magent-action-approval-mode special-mode "Approval"
  "Answer an Action's request for approval.  Killing the buffer rejects it."
  :interactive nil
  (add-hook 'kill-buffer-hook (lambda () (funcall magent-action-approval--answer "reject")) nil t))

(defun magent-action-approval-allow ()
  "Allow this, once."
  (interactive nil magent-action-approval-mode)
  (magent-action-approval--give "once"))

(defun magent-action-approval-always ()
  "Allow this, and the like of it for the rest of the Action."
  (interactive nil magent-action-approval-mode)
  (unless magent-action-approval--always (user-error "This needs an answer each time"))
  (magent-action-approval--give "always"))

(defun magent-action-approval-reject ()
  "Reject this."
  (interactive nil magent-action-approval-mode)
  (magent-action-approval--give "reject"))

(defun magent-action-approval--give (choice)
  "Answer this buffer's question with CHOICE."
  (funcall magent-action-approval--answer choice)
  (magent-show-dismiss (current-buffer)))

(defun magent-action-approval--ask (params answer)
  "Have the question in PARAMS answered, and give ANSWER the choice."
  (let-alist params
    (if (not .handle)
        (magent-action-approval--show params answer)
      (funcall (magent-action-invocation-approval-provider
                (or (magent-action-invocation-for .handle)
                    (magent-serve-refuse "cancelled" "The Action has ended")))
               (list :title .title :detail .detail :diffs (append .diffs nil) :always .always)
               (lambda (choice)
                 (funcall answer (if (memq choice '(once always)) (symbol-name choice) "reject"))))
      nil)))

(defun magent-action-approval--show (params answer)
  "Show the question in PARAMS, and give ANSWER the user's choice."
  (let ((buffer (generate-new-buffer "*Magent approval*")))
    (with-current-buffer buffer
      (magent-action-approval-mode)
      (let-alist params
        (let ((inhibit-read-only t))
          (insert (propertize (format "%s asks: %s" .asker .title) 'face 'bold) "\n\n")
          (pcase-dolist (`(,label ,command)
                         `((,(concat "y " .allow_label) magent-action-approval-allow)
                           ,@(and .always `((,(concat "! Always allow " .always)
                                             magent-action-approval-always)))
                           ("n Reject" magent-action-approval-reject)))
            (insert (buttonize (format "[%s]" label)
                               (lambda (_) (with-current-buffer buffer (funcall command))))
                    "  "))
          (insert "\n\n" .detail "\n")
          (seq-doseq (diff .diffs) (insert "\n" (magent-action-approval--coloured diff) "\n")))
        (setq magent-action-approval--answer answer
              magent-action-approval--always .always)
        (message "Magent: %s waits for approval in %s.  %s goes there" .asker (buffer-name)
                 (substitute-command-keys "\\[magent-next-waiting]")))
      (goto-char (point-min)))
    (display-buffer buffer)
    (lambda () (magent-show-dismiss buffer))))

(defun magent-action-approval--coloured (diff)
  "Return DIFF with faces on its added and removed lines."
  (mapconcat (lambda (line)
               (propertize line 'face (cond ((string-prefix-p "+" line) 'diff-added)
                                            ((string-prefix-p "-" line) 'diff-removed))))
             (split-string diff "\n") "\n"))

(magent-serve-async "_magent/action-approval/ask" #'magent-action-approval--ask)

(provide 'magent-action-approval)
;;; magent-action-approval.el ends here
