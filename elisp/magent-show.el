;;; magent-show.el --- Buffers that show a text for a while -*- lexical-binding: t -*-

;;; Commentary:

;; Making such a buffer, and taking it away again.

;;; Code:

(require 'magent-gradually)

(defconst magent-show--slice 200000 "How many characters are inserted in one step.")

(defun magent-show-text (name text)
  "Return the read-only buffer NAME, which then holds TEXT."
  (with-current-buffer (get-buffer-create name)
    (special-mode)
    (let ((inhibit-read-only t))
      (erase-buffer)
      (save-excursion (insert text)))
    (current-buffer)))

(defun magent-show-dismiss (buffer)
  "Remove BUFFER, and put its windows back as they were."
  (when (buffer-live-p buffer)
    (quit-windows-on buffer)
    (kill-buffer buffer)))

(defun magent-show-document (name text mode directory)
  "Show TEXT in the buffer NAME, in MODE, with DIRECTORY as its folder.
A mode may read all of its buffer, so it starts when only a slice is there."
  (let* ((buffer (generate-new-buffer "*Magent, unfinished*"))
         (slices (mapcar (lambda (start)
                           (lambda ()
                             (with-current-buffer buffer
                               (let ((end (min (length text) (+ start magent-show--slice)))
                                     (inhibit-read-only t))
                                 (save-excursion
                                   (goto-char (point-max))
                                   (insert (substring text start end)))))))
                         (number-sequence 0 (length text) magent-show--slice))))
    (magent-gradually
     `(,(car slices)
       ,(lambda () (with-current-buffer buffer (funcall mode)))
       ,@(cdr slices)
       ,(lambda () (magent-show--reveal buffer name directory))))))

(defun magent-show--reveal (buffer name directory)
  "Show the finished BUFFER in place of any named NAME, working in DIRECTORY."
  (when-let* ((old (get-buffer name)))
    (dolist (window (get-buffer-window-list old nil t)) (set-window-buffer window buffer))
    (kill-buffer old))
  (with-current-buffer buffer
    (rename-buffer name t)
    (setq default-directory directory
          buffer-undo-list nil)
    (set-buffer-modified-p nil))
  (pop-to-buffer buffer))

(provide 'magent-show)
;;; magent-show.el ends here
