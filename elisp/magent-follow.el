;;; magent-follow.el --- Watch the agent work -*- lexical-binding: t -*-

;;; Commentary:

;; Shows each file that the agent reads or writes, in a window that the user is
;; not in.

;;; Code:

(require 'magent-review)

(defconst magent-follow--largest (* 1024 1024) "The size of the largest file to open.")

(defvar magent-follow--window nil "Where the last file was shown.")
(defvar magent-follow--timer nil)

;;;###autoload
(define-minor-mode magent-follow-mode
  "Show the file that the agent is working on, without selecting its window.
That is the agent of any open chat."
  :global t
  :group 'magent-modes
  (if magent-follow-mode
      (add-hook 'magent-review-visited-functions #'magent-follow--visited)
    (remove-hook 'magent-review-visited-functions #'magent-follow--visited)))

(defun magent-follow--visited (session path line)
  "Show LINE of PATH in a moment, if SESSION has a chat and stays there."
  (when (magent-session-find session)
    (when magent-follow--timer
      (cancel-timer magent-follow--timer))
    (setq magent-follow--timer (run-at-time 0.1 nil #'magent-follow--show path line))))

(defun magent-follow--show (path line)
  "Show LINE of PATH, unless the user is in that file."
  (when-let* ((magent-follow-mode)
              ((not (active-minibuffer-window)))
              (buffer (magent-follow--buffer path))
              ((not (eq buffer (window-buffer))))
              (window (magent-follow--display buffer)))
    (setq magent-follow--window window)
    (with-current-buffer buffer
      (save-excursion
        (magent-review-go-to-line line)
        (set-window-point window (point))
        (set-window-start window (pos-bol (- (/ (window-body-height window) 3))))))))

(defun magent-follow--buffer (path)
  "Return a buffer for PATH, if that needs no question and no wait for a host."
  (or (get-file-buffer path)
      (and (not (file-remote-p path))
           (file-regular-p path)
           (<= (file-attribute-size (file-attributes path)) magent-follow--largest)
           (or (find-buffer-visiting path)
               ;; The file is the agent's choice, so only safe local variables are set.
               (let ((inhibit-interaction t)
                     (enable-local-variables :safe))
                 (ignore-errors (find-file-noselect path 'nowarn)))))))

(defun magent-follow--display (buffer)
  "Show BUFFER in a window that is not selected and holds no chat.  Return it."
  (let ((others (seq-remove
                 (lambda (window)
                   (or (eq window (selected-window))
                       (window-dedicated-p window)
                       (with-current-buffer (window-buffer window)
                         (or magent-session-current (derived-mode-p 'magent-review-mode)))))
                 (window-list))))
    (when-let* ((window (or (seq-find (lambda (each) (eq (window-buffer each) buffer)) others)
                            (car (memq magent-follow--window others))
                            (car others)
                            (split-window-sensibly (get-largest-window))
                            (ignore-errors (split-window (get-largest-window))))))
      (set-window-buffer window buffer)
      window)))

(provide 'magent-follow)
;;; magent-follow.el ends here
