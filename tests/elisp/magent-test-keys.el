;;; magent-test-keys.el --- Press real keys -*- lexical-binding: t -*-

;;; Code:

(require 'magent-test-shell)

(defun magent-test-press (keys &optional text)
  "Press KEYS in the selected window.  Then type TEXT and RET, if there is any."
  (set-buffer (window-buffer))
  (execute-kbd-macro (vconcat (kbd keys) text (and text (kbd "RET"))))
  (set-buffer (window-buffer)))

(defun magent-test-type (text)
  "Type TEXT in the selected window."
  (magent-test-press (key-description text)))

(defun magent-test-submit (text)
  "Type TEXT at the prompt of the selected chat, once it is ready, and press RET."
  (magent-test-until (eq (agent-shell-status :shell-buffer (window-buffer)) 'ready))
  (magent-test-press "" text))

(defun magent-test-shows (text)
  "Return non-nil if the current buffer holds TEXT."
  (string-search text (buffer-string)))

(defun magent-test-in (name)
  "Wait until the selected window shows the buffer NAME, and make that current."
  (magent-test-until (eq (window-buffer) (get-buffer name)))
  (set-buffer name))

(provide 'magent-test-keys)
;;; magent-test-keys.el ends here
