;;; magent-bench-fleet.el --- Time the list of sessions -*- lexical-binding: t -*-

;;; Code:

(require 'magent)
(require 'magent-bench-screen)

(defun magent-bench-fleet--open (rows)
  "Time opening the list afresh, until it has so many ROWS."
  (when (derived-mode-p 'magent-sessions-mode) (kill-buffer))
  (magent-board-want 0)
  (sit-for 1)
  (magent-bench-time (lambda ()
                       (magent-sessions)
                       (magent-bench-wait (lambda () (>= (length tabulated-list-entries) rows))))))

(defun magent-bench-fleet (live rows)
  "Open the list of ROWS five times while LIVE sessions work, then move through it.
Return the first and the median time to open it, the longest pause, the most CPU
time in one, and how often it was redrawn meanwhile."
  (magent-mode)
  (require 'magent-attention)
  (magent-connection-start)
  (magent-bench-wait (lambda () (= (magent-board-count "working") live)))
  (let* ((opens (mapcar #'magent-bench-fleet--open (make-list 5 rows)))
         (redraws 0)
         (all (cons (magent-bench-time
                     (lambda ()
                       (add-hook 'magent-board-changed-hook (lambda () (setq redraws (1+ redraws))))
                       (dotimes (_ 100) (forward-line) (sit-for 0.1))))
                    opens)))
    (vector (caar opens) (nth 2 (sort (mapcar #'car opens) #'<))
            (seq-max (mapcar #'cadr all)) (seq-max (mapcar #'caddr all)) redraws)))

;;; magent-bench-fleet.el ends here
