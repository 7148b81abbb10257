;;; magent-attention.el --- Say which session needs the user -*- lexical-binding: t -*-

;;; Commentary:

;; Announces a session that ends or waits out of sight, and marks as read one
;; that comes into sight.

;;; Code:

(require 'let-alist)
(require 'magent-board)
(require 'magent-visit)

(declare-function notifications-notify "notifications")
(declare-function xml-escape-string "xml")

(defcustom magent-attention-functions '(magent-attention-echo)
  "Functions to call when a session ends or waits out of sight.
Each gets a plist.  Its `:event' is `waiting', `finished' or `failed', and
`:text' is the question or the answer's first words.  It also has the session's
`:id', `:title' and `:project'."
  :type 'hook
  :options '(magent-attention-echo magent-attention-desktop)
  :group 'magent)

(defun magent-attention--headline (news)
  "Return a few words that say whose NEWS it is, and of what kind."
  (format "“%s” %s" (truncate-string-to-width (plist-get news :title) 30 nil nil t)
          (pcase (plist-get news :event) ('waiting "asks") ('failed "failed") (_ "finished"))))

(defun magent-attention-echo (news)
  "Show NEWS in one line of the echo area."
  (let ((message-truncate-lines t))
    (message "%s" (truncate-string-to-width
                   (format "Magent: %s: %s" (magent-attention--headline news) (plist-get news :text))
                   (1- (frame-width)) nil nil t))))

(defun magent-attention-desktop (news)
  "Show NEWS as a notification of the desktop."
  (let ((default-directory (magent-daemon-local-directory))
        (title (concat "Magent: " (magent-attention--headline news)))
        (text (plist-get news :text)))
    (require 'xml)                      ; on a free desktop, the body is markup
    (cond ((executable-find "notify-send")
           (call-process "notify-send" nil 0 nil "--app-name=Emacs" "--" title
                         (string-replace "\\" "\\\\" (xml-escape-string text t))))
          ((executable-find "osascript")
           (call-process "osascript" nil 0 nil "-e" "on run argv"
                         "-e" "display notification (item 2 of argv) with title (item 1 of argv)"
                         "-e" "end run" title text))
          (t (require 'notifications)
             (notifications-notify :title title :body (xml-escape-string text t))))))

;;;###autoload
(defun magent-next-waiting ()
  "Go to the next session that waits, with point on its question.
If none does, go to the next whose answer is unread.  This starts no daemon."
  (interactive)
  (if magent-board-current-p
      (magent-attention--visit-next)
    (add-hook 'magent-board-arrived-hook #'magent-attention--visit-next 90)
    (magent-board-connect-if-running #'magent-attention--visit-next)))

(defun magent-attention--visit-next ()
  "Visit the session that has needed the user longest, or the one after this."
  (remove-hook 'magent-board-arrived-hook #'magent-attention--visit-next)
  (let* ((rows (seq-sort-by (lambda (row) (alist-get 'time row)) #'<
                            (or (magent-board-rows "waiting") (magent-board-rows "unread"))))
         (from-here (seq-drop-while
                     (lambda (row)
                       (not (eq (magent-visit-chat (alist-get 'session row)) (window-buffer))))
                     rows)))
    (if rows
        (magent-visit (or (cadr from-here) (car rows)))
      (message "No Magent session waits for you"))))

(defun magent-attention--in-sight-p (id)
  "Return non-nil if the chat of the session ID shows in a frame that has focus."
  (when-let* ((chat (magent-visit-chat id)))
    (seq-some (lambda (window)
                (and (memq (window-buffer window)
                           (list chat (get-buffer (concat (buffer-name chat) " [viewport]"))))
                     (magent-attention--focused-p (window-frame window))))
              (window-list-1 nil nil 'visible))))

(defun magent-attention--focused-p (frame)
  "Return non-nil unless FRAME is known to lack focus.  Terminals may not say."
  (or noninteractive (frame-focus-state frame)))

(defun magent-attention--notice (row former)
  "Announce ROW, if it needs the user in a way that its FORMER self did not."
  (let-alist row
    (when-let* ((field (pcase .state ("waiting" 'activity) ("unread" 'time)))
                ((not (and (equal .state (alist-get 'state former))
                           (equal (alist-get field row) (alist-get field former))))))
      (if (magent-attention--in-sight-p .session)
          (magent-board-mark-read .session)
        (let ((news (list :event (cond ((equal .state "waiting") 'waiting)
                                       (.failed 'failed)
                                       (t 'finished))
                          :id .session :title .title :project .project :text (or .activity ""))))
          (run-hook-wrapped 'magent-attention-functions
                            (lambda (function)
                              (with-demoted-errors "Magent: a notification failed: %S"
                                (funcall function news))
                              nil)))))))

(defun magent-attention--read-visible (&rest _)
  "Mark as read each session whose chat is in sight."
  (unless (zerop (magent-board-count "unread"))
    (dolist (id (mapcar #'magent-session-id (magent-session-list)))
      (when (and id (magent-attention--in-sight-p id))
        (magent-board-mark-read id)))))

(defun magent-attention--sum-up ()
  "Say what waits in a daemon that Emacs has just reached."
  (magent-attention--read-visible)
  (let ((waiting (magent-board-count "waiting")))
    (unless (zerop waiting)
      (message "Magent: %s for you.  %s goes there"
               (if (= waiting 1) "1 session waits" (format "%d sessions wait" waiting))
               (substitute-command-keys "\\[magent-next-waiting]")))))

(add-hook 'magent-board-row-functions #'magent-attention--notice)
(add-hook 'magent-board-arrived-hook #'magent-attention--sum-up)
(add-hook 'window-buffer-change-functions #'magent-attention--read-visible)
(add-function :after after-focus-change-function #'magent-attention--read-visible)

(provide 'magent-attention)
;;; magent-attention.el ends here
