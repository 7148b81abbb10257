;;; magent-sessions.el --- One live list of every session -*- lexical-binding: t -*-

;;; Commentary:

;; `magent-sessions' lists the sessions of all projects, with those that need
;; the user first.  It is redrawn when the daemon sends a change.

;;; Code:

(require 'hl-line)
(require 'magent-attention)
(require 'magent-board)
(require 'magent-sessions-commands)
(require 'magent-sessions-table)

(defconst magent-sessions--buffer "*Magent Sessions*")
(defconst magent-sessions--page 100 "How many idle sessions come at a time.")

(defvar magent-sessions--redrawing nil "The timer of the next redraw.")

(defvar-local magent-sessions--recent magent-sessions--page)
(defvar-local magent-sessions--search nil "The words that were searched for, if any.")
(defvar-local magent-sessions--found nil "The daemon's answer to that search, once it has come.")
(defvar-local magent-sessions--request nil "The id of a search that is under way.")
(defvar-local magent-sessions--clock nil "The timer that keeps the ages true.")

(defvar-keymap magent-sessions-mode-map
  "RET" #'magent-sessions-open
  "TAB" #'magent-sessions-toggle
  "w" #'magent-next-waiting
  "s" #'magent-sessions-steer
  "k" #'magent-sessions-interrupt
  "v" #'magent-sessions-review
  "m" #'magent-sessions-mark-read
  "f" #'magent-sessions-fork
  "r" #'magent-sessions-rename
  "D" #'magent-sessions-delete
  "/" #'magent-sessions-search
  "+" #'magent-sessions-more
  "b" #'magent-sessions-new-task
  "a" #'magent-sessions-apply
  "x" #'magent-sessions-discard
  "d" #'magent-sessions-dired
  "G" #'magent-sessions-magit)

(define-derived-mode magent-sessions-mode tabulated-list-mode "Magent Sessions"
  "List Magent's sessions, with their child agents, commands and Actions.
The column Rev counts the files that await review.

\\{magent-sessions-mode-map}"
  :interactive nil
  (setq tabulated-list-format (magent-sessions-table-format (window-width)))
  (when (file-remote-p default-directory)
    (setq default-directory (magent-daemon-local-directory)))
  (setq-local revert-buffer-function (lambda (&rest _) (magent-sessions-search "")))
  (tabulated-list-init-header)
  (hl-line-mode)
  (setq magent-sessions--clock (run-with-timer 30 30 #'magent-sessions--redraw))
  (dolist (hook '(kill-buffer-hook change-major-mode-hook))
    (add-hook hook (lambda () (cancel-timer magent-sessions--clock)) nil t))
  (add-hook 'window-size-change-functions #'magent-sessions--redraw nil t))

;;;###autoload
(defun magent-sessions ()
  "List the sessions of every project, with those that need you first."
  (interactive)
  (pop-to-buffer magent-sessions--buffer)
  (unless (derived-mode-p 'magent-sessions-mode)
    (magent-sessions-mode))
  (magent-sessions-search "")
  (goto-char (point-min)))

(defun magent-sessions-search (words)
  "List the sessions that hold all of WORDS.  With no words, list the latest."
  (interactive "sSearch all sessions for: " magent-sessions-mode)
  (when magent-sessions--request (magent-connection-cancel magent-sessions--request))
  (setq magent-sessions--search (and (not (string-blank-p words)) words)
        magent-sessions--found nil
        magent-sessions--request nil)
  (if (not magent-sessions--search)
      (magent-board-want magent-sessions--recent)
    (let* ((buffer (current-buffer))
           (id nil)
           (show (lambda (answer)
                   (when (and (buffer-live-p buffer)
                              (eql id (buffer-local-value 'magent-sessions--request buffer)))
                     (with-current-buffer buffer
                       (setq magent-sessions--found answer
                             magent-sessions--request nil))
                     (magent-sessions--redraw)))))
      (setq id (magent-connection-request "_magent/board/search" `((words . ,words)) show show)
            magent-sessions--request id)))
  (magent-sessions--redraw))

(defun magent-sessions-more ()
  "List older sessions too."
  (interactive nil magent-sessions-mode)
  (unless magent-board-more-p (user-error "There are no older sessions"))
  (setq magent-sessions--recent (+ magent-sessions--recent magent-sessions--page))
  (magent-sessions-search ""))

(defun magent-sessions-toggle ()
  "Show or hide the jobs of the session at point."
  (interactive nil magent-sessions-mode)
  (magent-sessions-table-toggle (magent-sessions-table-top))
  (while (and (not (bobp)) (not (member (alist-get 'kind (magent-sessions-table-row))
                                        '("chat" "task"))))
    (forward-line -1))
  (magent-sessions--redraw))

(defun magent-sessions--rows ()
  "Return the rows to show.  Those that a search found keep their matching text."
  (if (not magent-sessions--search)
      (magent-board-rows)
    (seq-keep (lambda (found)
                (let-alist found
                  (unless (member .session magent-sessions--deleted)
                    `((activity . ,.activity) ,@(or (magent-board-row .session) found)))))
              (alist-get 'rows magent-sessions--found))))

(defun magent-sessions--note ()
  "Return what the mode line should say of this list."
  (let-alist magent-sessions--found
    (cond (magent-sessions--request "searching")
          (.message)
          (magent-sessions--search
           (format "%s%d found, g lists all" (if .has_more "the latest " "") (length .rows)))
          ((not magent-board-current-p) "not connected, g connects")
          ((not tabulated-list-entries) "none yet")
          (magent-board-more-p "+ lists more, ? keys")
          (t "? keys"))))

(defun magent-sessions--redraw (&rest _)
  "Bring the list up to date, if it shows.  Point stays with its row."
  (when-let* ((window (get-buffer-window magent-sessions--buffer t)))
    (with-selected-window window
      (let ((columns (magent-sessions-table-format (window-width)))
            (entries (magent-sessions-table-entries (magent-sessions--rows)))
            (line (line-number-at-pos))
            (id (tabulated-list-get-id))
            (top (line-number-at-pos (window-start))))
        (unless (equal columns tabulated-list-format)
          (setq tabulated-list-format columns)
          (tabulated-list-init-header))
        (setq tabulated-list-entries entries)
        (tabulated-list-print t)
        (unless (assoc id entries)
          (goto-char (point-min))
          (forward-line (1- (min line (length entries)))))
        (set-window-start window (save-excursion (goto-char (point-min)) (pos-bol top)) t)
        (hl-line-highlight)
        (setq mode-line-process (when-let* ((note (magent-sessions--note)))
                                  (list ": " (string-replace "%" "%%" note))))))))

(defun magent-sessions--redraw-soon ()
  "Redraw the list once for all the changes that have come."
  (unless (memq magent-sessions--redrawing timer-list)
    (setq magent-sessions--redrawing (run-at-time 0 nil #'magent-sessions--redraw))))

(add-hook 'magent-board-changed-hook #'magent-sessions--redraw-soon)

(provide 'magent-sessions)
;;; magent-sessions.el ends here
