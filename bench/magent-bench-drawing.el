;;; magent-bench-drawing.el --- Time the drawing of a chat -*- lexical-binding: t -*-

;;; Code:

(require 'magent-bench-screen)
(require 'magent-test-shell)

(defun magent-bench-drawing--unjoin ()
  "Hand each joined update to agent-shell as the chunks that it was made of."
  (add-function :around (magent-session-deliver magent-session-current)
                (lambda (deliver message)
                  (let-alist message
                    (if (not .params.update.messageId)
                        (funcall deliver message)
                      (dolist (piece (seq-partition .params.update.content.text 4))
                        (setf (alist-get 'text .params.update.content) piece)
                        (funcall deliver (copy-tree message))))))))

(defun magent-bench-drawing (prompt turns unjoined)
  "Send PROMPT for TURNS turns of one chat, whose updates may be UNJOINED.
Return each turn's CPU time, its longest pause, and the most CPU time in one."
  (magent-test-shell-open)
  (when unjoined (magent-bench-drawing--unjoin))
  (let ((turn (lambda ()
                (magent-test-shell-send prompt)
                (magent-bench-wait (lambda () (not (shell-maker-busy)))))))
    (vconcat (mapcar (lambda (_)
                       (let* (used
                              (times (magent-bench-time
                                      (lambda ()
                                        (setq used (current-cpu-time))
                                        (funcall turn)))))
                         (vconcat (list (* 1000 (float-time (time-subtract (current-cpu-time) used))))
                                  (cdr times))))
                     (make-list turns nil)))))

;;; magent-bench-drawing.el ends here
