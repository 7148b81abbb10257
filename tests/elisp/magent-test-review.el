;;; magent-test-review.el --- Press keys in a review -*- lexical-binding: t -*-

;;; Code:

(require 'magent-review-buffer)
(require 'magent-test-driven)

(defun magent-test-keys (keys)
  "Press KEYS.  Return the selected buffer's name and line, and the number of windows."
  (execute-kbd-macro (kbd keys))
  (magent-review-wait)
  (with-current-buffer (window-buffer)
    (vector (buffer-name) (buffer-substring-no-properties (pos-bol) (pos-eol)) (length (window-list)))))

(defun magent-test-shown ()
  "Return the text of the selected window."
  (with-current-buffer (window-buffer) (buffer-substring-no-properties (point-min) (point-max))))

(defun magent-test-marks ()
  "Return each marked line of the selected window, after its sign."
  (with-current-buffer (window-buffer)
    (save-excursion
      (mapconcat (lambda (overlay)
                   (when-let* ((mark (overlay-get overlay 'before-string)))
                     (goto-char (overlay-start overlay))
                     (format "%s%s;" (cadr (get-text-property 0 'display mark))
                             (buffer-substring (pos-bol) (pos-eol)))))
                 (seq-sort-by #'overlay-start #'< (overlays-in (point-min) (point-max)))))))

(provide 'magent-test-review)
;;; magent-test-review.el ends here
