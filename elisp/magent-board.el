;;; magent-board.el --- What every session is doing -*- lexical-binding: t -*-

;;; Commentary:

;; A copy of the daemon's list of sessions.  While Emacs is connected, the
;; daemon sends each row that changes.  A row is an alist of the fields of
;; `Row' in magent/runtime/overview/rows.py.

;;; Code:

(require 'let-alist)
(require 'magent-connection)
(require 'seq)

(defvar magent-board-changed-hook nil "Run when any row has changed.")

(defvar magent-board-row-functions nil
  "Functions that get each row that has changed, and its former self or nil.
They are not called for the rows that are found on connecting.")

(defvar magent-board-arrived-hook nil "Run when a connection's first rows have come.")

(defvar magent-board-current-p nil "Non-nil while the rows follow a daemon.")
(defvar magent-board-more-p nil "Non-nil if there are sessions older than the rows.")

(defvar magent-board--rows (make-hash-table :test #'equal))
(defvar magent-board--counts nil "Alist of each state and its number of rows.")
(defvar magent-board--recent 0 "How many of the latest sessions are wanted, idle or not.")

(defun magent-board-row (id)
  "Return the row of the session ID, or nil."
  (gethash id magent-board--rows))

(defun magent-board-rows (&optional state)
  "Return the rows, or those in STATE, in no order."
  (let (rows)
    (maphash (lambda (_id row)
               (when (or (not state) (equal state (alist-get 'state row)))
                 (push row rows)))
             magent-board--rows)
    rows))

(defun magent-board-count (state)
  "Return how many sessions are in STATE."
  (alist-get state magent-board--counts 0 nil #'equal))

(defun magent-board-want (recent)
  "Have the rows include the RECENT latest sessions, connecting if need be."
  (setq magent-board--recent recent)
  (if (magent-connection-open-p) (magent-board--start) (magent-connection-start)))

(defun magent-board-mark-read (id)
  "Note that the user has seen the answer of the session ID."
  (when-let* ((row (magent-board-row id))
              ((equal (alist-get 'state row) "unread")))
    (magent-connection-request "_magent/board/read" `((sessionId . ,id)))
    (puthash id `((state . "idle") (failed) ,@row) magent-board--rows)
    (magent-board--changed)))

(defun magent-board-connect-if-running (&optional on-none)
  "Connect to the daemon if one is running.  Otherwise call ON-NONE."
  (let ((on-none (or on-none #'ignore)))
    (unless (magent-daemon-run '("status" "--quiet")
                               (lambda (running _output)
                                 (if running (magent-connection-start) (funcall on-none))))
      (funcall on-none))))

(defun magent-board--start ()
  "Ask for the rows, in place of any earlier request."
  (magent-connection-request "_magent/board/watch" `((recent . ,magent-board--recent)) nil
                             (lambda (failure) (magent-board--stop (alist-get 'message failure)))))

(defun magent-board--stop (&optional problem)
  "Forget the rows, which nothing keeps true now.  Tell the user of PROBLEM."
  (when (and problem (magent-connection-open-p))
    (message "Magent cannot follow its sessions: %s" problem))
  (setq magent-board-current-p nil)
  (clrhash magent-board--rows)
  (magent-board--changed))

(defun magent-board--receive (update)
  "Take in the daemon's UPDATE."
  (let-alist update
    (if (or .problem (not (magent-connection-open-p)))
        (magent-board--stop .problem)
      (let ((first (not magent-board-current-p))
            (former (mapcar (lambda (row) (magent-board-row (alist-get 'session row))) .rows)))
        (when .is_whole
          (clrhash magent-board--rows)
          (setq magent-board-more-p .has_more))
        (seq-doseq (id .gone) (remhash id magent-board--rows))
        (seq-doseq (row .rows) (puthash (alist-get 'session row) row magent-board--rows))
        (setq magent-board-current-p t)
        (magent-board--changed)
        (if first
            (run-hooks 'magent-board-arrived-hook)
          (seq-mapn (apply-partially #'run-hook-with-args 'magent-board-row-functions)
                    .rows former))))))

(defun magent-board--changed ()
  "Count the rows again, and have whatever shows them redrawn."
  (let ((counts (mapcar (lambda (state) (cons state (length (magent-board-rows state))))
                        '("waiting" "working" "unread"))))
    (unless (equal counts magent-board--counts)
      (setq magent-board--counts counts)
      (force-mode-line-update t)))
  (run-hooks 'magent-board-changed-hook))

(magent-serve "_magent/board/changed" #'magent-board--receive)
(add-hook 'magent-connection-opened-hook #'magent-board--start)
(add-hook 'magent-connection-closed-hook #'magent-board--stop)
(when (magent-connection-open-p) (magent-board--start))

(provide 'magent-board)
;;; magent-board.el ends here
