;;; magent-org.el --- Org links to sessions -*- lexical-binding: t -*-

;;; Commentary:

;; A link is magent:ID.  `org-store-link' makes one in a chat or in the list of
;; sessions.  `magent-mode' loads this file once Org is loaded.

;;; Code:

(require 'let-alist)
(require 'ol)

(declare-function magent-board-row "magent-board")
(declare-function magent-connection-call "magent-connection")
(declare-function magent-session-id "magent-session")
(declare-function magent-sessions-table-top "magent-sessions-table")
(declare-function magent-visit "magent-visit")

(defun magent-org-follow (id &optional _prefix)
  "Open the session ID, on its question if it has one."
  (require 'magent-attention)
  (magent-visit (magent-connection-call "_magent/board/row" `((sessionId . ,id)))))

(defun magent-org-store (&optional _interactive)
  "Store a link to the session of this chat, or to the one at point in the list."
  (let ((chat (bound-and-true-p magent-session-current)))
    (when-let* ((id (cond (chat (magent-session-id chat))
                          ((derived-mode-p 'magent-sessions-mode)
                           (alist-get 'session (magent-sessions-table-top))))))
      (org-link-store-props
       :type "magent" :link (concat "magent:" id)
       :description (magent-org--description
                     (alist-get 'title (if chat (magent-board-row id) (magent-sessions-table-top)))))
      t)))

(defun magent-org-remember (id title)
  "Have `org-insert-link' offer the session ID, under TITLE."
  (push (list (concat "magent:" id) (magent-org--description title)) org-stored-links))

(defun magent-org--description (title)
  "Return TITLE as one short line of plain words.  A model may have written it."
  (truncate-string-to-width
   (string-clean-whitespace
    (replace-regexp-in-string "[][{}<>@%]\\|\\(src\\|call\\)_" " " (or title "Magent session")))
   60 nil nil t))

(org-link-set-parameters "magent" :follow #'magent-org-follow :store #'magent-org-store)

(provide 'magent-org)
;;; magent-org.el ends here
