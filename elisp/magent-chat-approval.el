;;; magent-chat-approval.el --- Requests for approval, fit for a chat -*- lexical-binding: t -*-

;;; Commentary:

;; Agent-shell draws a request as one box of Markdown, and takes no key until
;; it has.

;;; Code:

(require 'cl-lib)
(require 'let-alist)
(require 'magent-show)
(require 'map)
(require 'seq)

(defconst magent-chat-approval--longest 60000 "The most characters of text to put in a box.")

(defun magent-chat-approval-prepare (request chat)
  "Change the daemon's REQUEST so that agent-shell can draw it in CHAT."
  (let-alist request
    (seq-doseq (option .params.options)
      (cl-callf magent-chat-approval--quoted (alist-get 'name option)))
    (let ((texts (seq-keep #'magent-chat-approval--text .params.toolCall.content)))
      (when (and (length> texts 2) (> (apply #'+ (mapcar #'length texts))
                                      magent-chat-approval--longest))
        (let ((buffer (magent-show-text (magent-chat-approval--buffer-name .id)
                                        (string-join texts "\n\n"))))
          (cl-callf magent-chat-approval--abridged (alist-get 'content .params.toolCall)
            (butlast (cdr texts)) buffer)
          (when (eq chat (window-buffer))
            (display-buffer buffer '(nil (inhibit-same-window . t)))))))))

(defun magent-chat-approval-answered (id)
  "Remove the buffer that has the whole text of the request ID, if there is one."
  (magent-show-dismiss (get-buffer (magent-chat-approval--buffer-name id))))

(defun magent-chat-approval--buffer-name (id)
  "Return the name of the buffer for the whole text of the request ID."
  (format "*Magent request %s*" id))

(defun magent-chat-approval--text (block)
  "Return the text of the content BLOCK, or nil if it is a diff."
  (map-nested-elt block '(content text)))

(defun magent-chat-approval--abridged (blocks texts buffer)
  "Return BLOCKS without those that hold TEXTS, and with a note that names BUFFER."
  (vconcat (seq-remove (lambda (block) (memq (magent-chat-approval--text block) texts)) blocks)
           `(((type . "content")
              (content (type . "text")
                       (text . ,(format "**%d more parts** are too long to draw here.  \
Read all of it in `%s` before you answer." (length texts) buffer)))))))

(defun magent-chat-approval--quoted (label)
  "Return a button's LABEL as Markdown.
Otherwise a grant of \"cat *, ls *\" would lose its stars."
  (let ((markup "[][\\`*_~<]"))
    (cond ((string-search "`" label) (replace-regexp-in-string markup "\\\\\\&" label))
          ((string-match-p markup label) (format "`%s`" label)) ; keeps the box whole
          (t label))))

(provide 'magent-chat-approval)
;;; magent-chat-approval.el ends here
