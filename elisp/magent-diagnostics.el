;;; magent-diagnostics.el --- What Flymake and Flycheck report -*- lexical-binding: t -*-

;;; Commentary:

;; Only checkers that the user has turned on are run.

;;; Code:

(require 'magent-serve)
(require 'seq)

(declare-function flycheck-buffer "ext:flycheck")
(declare-function flycheck-error-column "ext:flycheck")
(declare-function flycheck-error-filename "ext:flycheck")
(declare-function flycheck-error-level "ext:flycheck")
(declare-function flycheck-error-level-severity "ext:flycheck")
(declare-function flycheck-error-line "ext:flycheck")
(declare-function flycheck-error-message "ext:flycheck")
(declare-function flycheck-stop "ext:flycheck")
(declare-function flymake-diagnostic-beg "flymake")
(declare-function flymake-diagnostic-text "flymake")
(declare-function flymake-diagnostic-type "flymake")
(declare-function flymake-diagnostics "flymake")
(declare-function flymake-disabled-backends "flymake")
(declare-function flymake-reporting-backends "flymake")
(declare-function flymake-running-backends "flymake")
(declare-function flymake-start "flymake")
(defvar flycheck-current-errors)
(defvar flycheck-last-status-change)

(defconst magent-diagnostics--interval 0.03
  "Seconds between looks at a running check.")

(defconst magent-diagnostics--server-grace 1.0
  "Seconds to give Eglot, whose backend first repeats its last report.")

(defun magent-diagnostics-list ()
  "Return the current buffer's diagnostics as alists, errors first."
  (seq-sort-by (lambda (each) (seq-position '("error" "warning" "note") (alist-get 'severity each)))
               #'<
               (without-restriction
                 (append (and (bound-and-true-p flymake-mode)
                              (mapcar #'magent-diagnostics--from-flymake (flymake-diagnostics)))
                         (and (bound-and-true-p flycheck-mode)
                              (seq-keep #'magent-diagnostics--from-flycheck
                                        flycheck-current-errors))))))

(defun magent-diagnostics--from-flymake (diagnostic)
  "Return Flymake's DIAGNOSTIC as an alist."
  (let ((type (flymake-diagnostic-type diagnostic)))
    (save-excursion
      (goto-char (flymake-diagnostic-beg diagnostic))
      `((line . ,(line-number-at-pos))
        (column . ,(1+ (- (point) (pos-bol))))
        (severity . ,(pcase (or (get type 'flymake-category) type)
                       ('flymake-note "note")
                       ('flymake-warning "warning")
                       (_ "error")))
        (message . ,(flymake-diagnostic-text diagnostic))))))

(defun magent-diagnostics--from-flycheck (problem)
  "Return Flycheck's PROBLEM as an alist, or nil if it is in another file."
  (when (member (flycheck-error-filename problem) (list nil buffer-file-name buffer-file-truename))
    (let ((severity (flycheck-error-level-severity (flycheck-error-level problem))))
      `((line . ,(or (flycheck-error-line problem) 1))
        (column . ,(or (flycheck-error-column problem) 1))
        (severity . ,(cond ((>= severity 100) "error") ((>= severity 10) "warning") (t "note")))
        (message . ,(or (flycheck-error-message problem) ""))))))

(defun magent-diagnostics--states ()
  "Return `checked' or `pending' for each working checker of the current buffer."
  (append (when (bound-and-true-p flymake-mode)
            (let ((running (flymake-running-backends)))
              (cond ((not (or running (flymake-disabled-backends))) '(pending)) ; was put off
                    ((seq-difference running (flymake-reporting-backends)) '(pending))
                    (running '(checked)))))
          (when (bound-and-true-p flycheck-mode)
            (pcase flycheck-last-status-change
              ('finished '(checked))
              ((or 'running 'not-checked 'interrupted) '(pending))))))

(defun magent-diagnostics--report ()
  "Return what is known of the current buffer."
  (let ((states (magent-diagnostics--states)))
    `((state . ,(cond ((memq 'pending states) "pending") (states "checked") (t "unchecked")))
      (diagnostics . ,(vconcat (magent-diagnostics-list))))))

(defun magent-diagnostics-check (buffer seconds callback)
  "Check BUFFER now, and call CALLBACK with a report within SECONDS.
Return a function that cancels the wait."
  (with-current-buffer buffer
    ;; Flymake puts off the checks of a buffer that no window shows.
    (when (bound-and-true-p flymake-mode) (flymake-start nil t))
    (when (bound-and-true-p flycheck-mode) (flycheck-stop) (flycheck-buffer))
    (let* ((start (float-time))
           (stale (and (bound-and-true-p eglot--managed-mode) (magent-diagnostics--report)))
           timer)
      (setq timer
            (run-at-time
             0 magent-diagnostics--interval
             (lambda ()
               (let ((waited (- (float-time) start))
                     (report (and (buffer-live-p buffer)
                                  (with-current-buffer buffer (magent-diagnostics--report)))))
                 (cond ((and stale (equal report stale))
                        (when (> waited (min seconds magent-diagnostics--server-grace))
                          (cancel-timer timer)
                          (funcall callback `((state . "pending") ,(assq 'diagnostics report)))))
                       ((or (> waited seconds) (not (equal (alist-get 'state report) "pending")))
                        (cancel-timer timer)
                        (funcall callback report)))))))
      (lambda () (cancel-timer timer)))))

(defun magent-diagnostics--serve (params answer)
  "ANSWER with the report on the file in PARAMS."
  (let ((buffer (find-buffer-visiting (alist-get 'path params)))
        (seconds (alist-get 'seconds params)))
    (if (and buffer (> seconds 0))
        (magent-diagnostics-check buffer seconds answer)
      (funcall answer (and buffer (with-current-buffer buffer (magent-diagnostics--report))))
      nil)))

(magent-serve-async "_magent/diagnostics/check" #'magent-diagnostics--serve)

(provide 'magent-diagnostics)
;;; magent-diagnostics.el ends here
