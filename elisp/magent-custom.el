;;; magent-custom.el --- Every option, for Customize -*- lexical-binding: t -*-

;;; Commentary:

;; Customize loads this file before it shows Magent's group.

;;; Code:

(require 'magent)

(dolist (feature '(magent-action-buffers magent-action-registry magent-agent-shell
                   magent-attention magent-audit magent-follow magent-hooks magent-mode
                   magent-review-draw magent-review-marks magent-rewrite))
  (require feature))

(provide 'magent-custom)
;;; magent-custom.el ends here
