;;; magent-review-ediff.el --- Review one file in Ediff -*- lexical-binding: t -*-

;;; Commentary:

;; A is the file without the unaccepted changes, and B is its own buffer.  So
;; copying a difference from A to B, and saving, takes a change out.

;;; Code:

(require 'ediff)
(require 'let-alist)
(require 'magent-review)

(defun magent-review-ediff-file (session file)
  "Compare FILE with itself without the changes of SESSION that await review."
  (let-alist file
    (let* ((bytes (base64-decode-string
                   (alist-get 'data (magent-review-call session 'base `((path . ,.path))))))
           (windows (current-window-configuration))
           (deleted (and (equal .status "deleted")
                         (generate-new-buffer (format "%s (deleted)" .name))))
           (now (or deleted (find-file-noselect .path)))
           (before (magent-review-ediff--buffer (format "%s (before)" .name) bytes now))
           (clean-up (lambda ()
                       (mapc #'kill-buffer (delq nil (list before deleted)))
                       (set-window-configuration windows))))
      (ediff-buffers before now
                     (list (lambda ()
                             (setq-local ediff-quit-hook
                                         (append ediff-quit-hook (list clean-up)))))))))

(defun magent-review-ediff--buffer (name bytes like)
  "Return a read-only buffer NAME that holds BYTES, in the mode of LIKE."
  (with-current-buffer (generate-new-buffer name)
    (let ((coding (buffer-local-value 'buffer-file-coding-system like)))
      (insert (decode-coding-string bytes (coding-system-change-eol-conversion
                                           (or coding 'undecided) nil))))
    (delay-mode-hooks (funcall (buffer-local-value 'major-mode like)))
    (font-lock-mode)
    (set-buffer-modified-p nil)
    (setq buffer-read-only t)
    (current-buffer)))

(provide 'magent-review-ediff)
;;; magent-review-ediff.el ends here
