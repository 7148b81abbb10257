;;; magent-buffers.el --- Buffers that visit files -*- lexical-binding: t -*-

;;; Commentary:

;; The daemon asks here before it changes a file.

;;; Code:

(require 'magent-json)
(require 'magent-serve)

(defun magent-buffers--state (params)
  "Describe the buffer that visits the file in PARAMS."
  (let ((buffer (find-buffer-visiting (alist-get 'path params))))
    `((visiting . ,(magent-json-boolean buffer))
      (modified . ,(magent-json-boolean (and buffer (buffer-modified-p buffer)))))))

(magent-serve "_magent/buffers/state" #'magent-buffers--state)

(provide 'magent-buffers)
;;; magent-buffers.el ends here
