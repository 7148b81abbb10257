;;; magent-sessions-table.el --- Rows of sessions as a table -*- lexical-binding: t -*-

;;; Commentary:

;; Turns rows of `magent-board' into the columns and entries of
;; `tabulated-list-mode'.

;;; Code:

(require 'let-alist)
(require 'seq)
(require 'tabulated-list)

(defconst magent-sessions-table--states
  '(("waiting" . warning) ("unread" . success) ("working" . font-lock-keyword-face)
    ("idle" . shadow) ("running" . font-lock-keyword-face) ("failed" . error))
  "States with their faces.  Sessions are listed in this order.")

(defvar-local magent-sessions-table-unfold-all nil
  "Non-nil means that idle sessions show their jobs too.")

(defvar-local magent-sessions-table--folds nil
  "Alist of each session that the user folded or unfolded, and whether it is open.")

(defun magent-sessions-table-format (width)
  "Return the columns for a window of WIDTH.  A narrow one cuts off the model."
  (let* ((spare (- width (if (< width 110) 40 58)))
         (title (max 16 (min 48 (/ spare 2)))))
    `[("State" 9 nil) ("Session" ,title nil) ("Project" 10 nil)
      ("Now" ,(max 16 (- spare title)) nil) ("Rev" 3 nil :right-align t)
      ("Cost" 6 nil :right-align t) ("Age" 4 nil :right-align t) ("Model" 0 nil)]))

(defun magent-sessions-table-row ()
  "Return the row at point."
  (get-text-property 0 'magent-row (aref (or (tabulated-list-get-entry)
                                             (user-error "No session is here"))
                                         0)))

(defun magent-sessions-table-top ()
  "Return the row of the session at point, or of the one that it is below."
  (alist-get 'top (magent-sessions-table-row)))

(defun magent-sessions-table-entries (rows)
  "Return the entries for ROWS, with those that need the user first."
  (let ((now (float-time))
        (groups (seq-group-by (lambda (row) (alist-get 'state row)) rows)))
    (mapcan (lambda (state)
              (mapcan (lambda (row) (magent-sessions-table--family row row 0 now))
                      (sort (cdr (assoc (car state) groups))
                            (lambda (a b) (> (alist-get 'time a) (alist-get 'time b))))))
            magent-sessions-table--states)))

(defun magent-sessions-table-toggle (row)
  "Fold the session ROW, or unfold it."
  (setf (alist-get (alist-get 'session row) magent-sessions-table--folds nil nil #'equal)
        (not (magent-sessions-table--open-p row))))

(defun magent-sessions-table--open-p (row)
  "Return non-nil if what is below the session ROW is to be shown."
  (let-alist row
    (alist-get .session magent-sessions-table--folds
               (or magent-sessions-table-unfold-all
                   (not (equal .state "idle"))
                   (seq-some (lambda (job) (equal (alist-get 'state job) "running")) .below))
               nil #'equal)))

(defun magent-sessions-table--family (row top depth now)
  "Return the entries for ROW and all below it, at DEPTH under TOP, as of NOW."
  (let ((open (or (> depth 0) (magent-sessions-table--open-p row))))
    (cons (magent-sessions-table--entry row top depth now open)
          (and open
               (mapcan (lambda (each) (magent-sessions-table--family each top (1+ depth) now))
                       (alist-get 'below row))))))

(defun magent-sessions-table--entry (row top depth now open)
  "Return the entry for ROW, at DEPTH under TOP, as of NOW.
OPEN says whether what is below it shows.  The entry's row names its `top'."
  (let-alist row
    (let ((state (if .failed "failed" .state)))
      (list (or .session (concat .owner "/" .job))
            (vector (propertize state
                                'face (or (cdr (assoc state magent-sessions-table--states)) 'shadow)
                                'magent-row (cons (cons 'top top) row))
                    (concat (make-string (* 2 depth) ?\s)
                            (and .job (concat .job " "))
                            (and .worktree (propertize "task " 'face 'font-lock-type-face))
                            (if (member .state '("waiting" "unread"))
                                (propertize .title 'face 'bold)
                              .title)
                            (and .below (not open)
                                 (propertize (format " +%d" (length .below)) 'face 'shadow)))
                    (if (zerop depth)
                        (substring .project (string-match-p "[^/:]*\\'" .project))
                      .kind)
                    (or .activity "")
                    (if .changes (number-to-string .changes) "")
                    (if .cost (format "$%.2f" .cost) "")
                    (magent-sessions-table--age (- (or .ended now) .time))
                    (if .model (substring .model (string-match-p "[^/]*\\'" .model)) ""))))))

(defun magent-sessions-table--age (seconds)
  "Return SECONDS in a few characters."
  (cond ((< seconds 60) "<1m")
        ((< seconds 3600) (format "%dm" (/ seconds 60)))
        ((< seconds 86400) (format "%dh" (/ seconds 3600)))
        (t (format "%dd" (/ seconds 86400)))))

(provide 'magent-sessions-table)
;;; magent-sessions-table.el ends here
