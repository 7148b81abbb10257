;;; magent-bench-screen.el --- Time work while Emacs draws -*- lexical-binding: t -*-

;;; Code:

(require 'magent-json)

(defconst magent-bench-patience 60 "Seconds after which a piece of work counts as stuck.")

(defvar magent-bench--give-up #'ignore "Function that ends Emacs, and reports a reason.")

(defun magent-bench-wait (done)
  "Let Emacs run and draw until the function DONE returns non-nil."
  (while (not (funcall done))
    (read-event nil nil 0.002)))

(defun magent-bench-time (work)
  "Call WORK.  Return its time, the longest pause, and the most CPU time in one, in ms.
A pause is the gap between two calls of a timer.  The last figure holds on a
busy machine too."
  (custom-reevaluate-setting 'gc-cons-threshold)
  (garbage-collect)
  (let* ((began (float-time))
         (last began)
         (used (float-time (current-cpu-time)))
         (longest 0)
         (most-used 0)
         (tick (lambda ()
                 (setq longest (max longest (- (float-time) last))
                       last (float-time)
                       most-used (max most-used (- (float-time (current-cpu-time)) used))
                       used (float-time (current-cpu-time)))))
         (timers (list (run-at-time 0 0.005 tick)
                       (run-at-time magent-bench-patience nil magent-bench--give-up "It is stuck"))))
    (funcall work)
    (redisplay t)
    (funcall tick)
    (mapc #'cancel-timer timers)
    (mapcar (lambda (seconds) (* 1000.0 seconds)) (list (- last began) longest most-used))))

(defun magent-bench-shown (&optional most)
  "Return the text of the echo area's log and of each window, or the last MOST characters of each."
  (mapconcat (lambda (buffer)
               (with-current-buffer buffer
                 (buffer-substring-no-properties (if most (max 1 (- (point-max) most)) 1) (point-max))))
             (magent-bench-visible) "\n"))

(defun magent-bench-visible ()
  "Return the echo area's log and the buffers of the windows."
  (cons (messages-buffer) (mapcar #'window-buffer (window-list))))

(defun magent-bench-report (file function)
  "Write FUNCTION's value to FILE as JSON, or else why it has none, and end Emacs."
  (let ((end (lambda (outcome)
               (let ((coding-system-for-write 'utf-8-unix))
                 (write-region (magent-json-serialize outcome) nil file))
               (kill-emacs 0))))
    (setq timer-max-repeats 1
          magent-bench--give-up
          (lambda (reason)
            (funcall end `((failure . ,(format "%s\n%s" reason (magent-bench-shown 1000)))))))
    (run-at-time (* 2 magent-bench-patience) nil magent-bench--give-up "It is stuck")
    (condition-case failure
        (funcall end `((value . ,(funcall function))))
      (t (funcall magent-bench--give-up (error-message-string failure))))))

(provide 'magent-bench-screen)
;;; magent-bench-screen.el ends here
