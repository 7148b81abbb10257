;;; magent-audit.el --- Browse the audit log -*- lexical-binding: t -*-

;;; Commentary:

;; One line for each record, newest first.  The daemon reads and filters.

;;; Code:

(require 'let-alist)
(require 'magent-connection)
(require 'seq)
(require 'tabulated-list)

(defcustom magent-audit-days 1
  "How many days back `magent-open-audit' looks."
  :type 'number
  :group 'magent)

(defcustom magent-audit-max-records 200
  "The most records that `magent-open-audit' shows."
  :type 'natnum
  :group 'magent)

(defvar-local magent-audit--filters nil "Alist of fields, and the value that each must have.")

(defmacro magent-audit--define-filter (name field)
  "Define the command that filters by FIELD, which people know as NAME."
  `(defun ,(intern (format "magent-audit-filter-%s" name)) ()
     ,(format "Show only the records with a certain %s." name)
     (interactive nil magent-audit-mode)
     (magent-audit--filter ',field ,(symbol-name name))))

(magent-audit--define-filter event event)
(magent-audit--define-filter tool tool_name)
(magent-audit--define-filter decision decision)
(magent-audit--define-filter status status)
(magent-audit--define-filter agent agent)

(defvar-keymap magent-audit-mode-map
  "e" #'magent-audit-filter-event
  "t" #'magent-audit-filter-tool
  "d" #'magent-audit-filter-decision
  "s" #'magent-audit-filter-status
  "a" #'magent-audit-filter-agent
  "c" #'magent-audit-clear-filters
  "RET" #'magent-audit-toggle-record
  "TAB" #'magent-audit-toggle-record)

(define-derived-mode magent-audit-mode tabulated-list-mode "Magent-Audit"
  "Major mode for the audit log."
  (setq tabulated-list-format [("Time" 15) ("Event" 20) ("Agent" 9) ("Tool" 18)
                               ("Outcome" 11) ("Source" 0)])
  (add-hook 'tabulated-list-revert-hook #'magent-audit--load nil t)
  (tabulated-list-init-header))

;;;###autoload
(defun magent-open-audit ()
  "Browse what Magent was allowed to do, and why."
  (interactive)
  (pop-to-buffer "*magent-audit*")
  (magent-audit-mode)
  (revert-buffer))

(defun magent-audit-clear-filters ()
  "Show every record again."
  (interactive nil magent-audit-mode)
  (setq magent-audit--filters nil)
  (revert-buffer))

(defun magent-audit-toggle-record ()
  "Show or hide all the fields of the record on this line."
  (interactive nil magent-audit-mode)
  (when-let* ((record (tabulated-list-get-id)))
    (let ((start (line-beginning-position)) (end (line-end-position)))
      (if (get-char-property start 'magent-audit)
          (remove-overlays start end 'magent-audit t)
        (let ((overlay (make-overlay start end)))
          (overlay-put overlay 'magent-audit t)
          (overlay-put overlay 'after-string
                       (mapconcat (lambda (field) (format "\n    %-16s %S" (car field) (cdr field)))
                                  record)))))))

(defun magent-audit--filter (field name)
  "Ask what value FIELD, known as NAME, must have.  No value lifts that filter."
  (let* ((seen (seq-keep (lambda (entry) (alist-get field (car entry))) tabulated-list-entries))
         (value (completing-read (format "Only %s: " name) (delete-dups seen))))
    (setf (alist-get field magent-audit--filters nil 'remove) (and (not (equal value "")) value))
    (revert-buffer)))

(defun magent-audit--load ()
  "Fetch the records that pass the filters."
  (remove-overlays nil nil 'magent-audit t)
  (setq mode-line-process (mapconcat (lambda (filter) (concat " " (cdr filter)))
                                     magent-audit--filters))
  (setq tabulated-list-entries
        (mapcar #'magent-audit--entry
                (magent-connection-call "_magent/audit/list"
                                        `((days . ,magent-audit-days)
                                          (limit . ,magent-audit-max-records)
                                          (filters . ,magent-audit--filters))))))

(defun magent-audit--entry (record)
  "Return the table's entry for RECORD."
  (let-alist record
    (list record
          (vector (format-time-string "%m-%d %T" (date-to-time .timestamp))
                  .event (or .agent "") (or .tool_name "")
                  (or .decision .status "") (or .decision_source "")))))

(provide 'magent-audit)
;;; magent-audit.el ends here
