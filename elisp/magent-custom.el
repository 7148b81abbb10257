;;; magent-custom.el --- Every option, for Customize -*- lexical-binding: t -*-

;;; Commentary:

;; Customize loads this file before it shows Magent's group.

;;; Code:

(require 'magent)

(dolist (feature '(magent-action-buffers magent-action-registry magent-agent-shell
                   magent-attention magent-audit magent-hooks magent-review-draw
                   magent-review-marks))
  (require feature))

(provide 'magent-custom)
;;; magent-custom.el ends here
