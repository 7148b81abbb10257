;;; magent-jobs.el --- Child agents and background commands -*- lexical-binding: t -*-

;;; Commentary:

;; Jobs are listed below their sessions.

;;; Code:

(require 'magent-sessions)

;;;###autoload
(defun magent-jobs ()
  "List the sessions, each with all its child agents and background commands."
  (interactive)
  (magent-sessions)
  (setq magent-sessions-table-unfold-all t)
  (magent-sessions--redraw))

(provide 'magent-jobs)
;;; magent-jobs.el ends here
