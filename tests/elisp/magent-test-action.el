;;; magent-test-action.el --- Helpers for the tests of Actions -*- lexical-binding: t -*-

;;; Code:

(require 'magent-action)
(require 'magent-test)

(defvar magent-test-trail nil "What the Workflow under test did, in order.")

(defun magent-test-note (event)
  "Add EVENT to the trail, and return nil."
  (setq magent-test-trail (append magent-test-trail (list event)))
  nil)

(defun magent-test-register (name workflow &rest keys)
  "Register WORKFLOW as NAME, for both entry points unless KEYS differ."
  (apply #'magent-action-register name :workflow workflow
         (append keys '(:session-policy isolated :exposure (slash interactive)))))

(defmacro magent-test-workflow (&rest body)
  "Return a Workflow whose BODY can use `invocation'."
  `(iter-lambda (invocation) (ignore invocation) ,@body))

(defun magent-test-start (name &rest keys)
  "Start the Action NAME with KEYS, as M-x does."
  (apply #'magent-action-run name
         :on-complete (lambda (&rest _) (magent-test-note 'complete)) keys))

(defun magent-test-ending (invocation)
  "Wait for INVOCATION, and return (STATUS TEXT)."
  (magent-test-until (memq 'complete magent-test-trail))
  (setq magent-test-trail (delq 'complete magent-test-trail))
  (list (magent-action-invocation-status invocation)
        (magent-execution-result-content-string (magent-action-invocation-result invocation))))

(defmacro magent-test-run (&rest body)
  "Run BODY as the Workflow of an M-x Action, and return (STATUS TEXT)."
  `(progn (magent-test-register "under-test" (magent-test-workflow ,@body))
          (magent-test-ending (magent-test-start "under-test"))))

(defun magent-test-updates (session kind)
  "Return SESSION's updates of KIND, oldest first."
  (seq-keep (lambda (message)
              (let-alist message
                (and (equal .params.sessionId (magent-session-id session))
                     (equal .params.update.sessionUpdate kind)
                     .params.update)))
            (reverse magent-test-messages)))

(defun magent-test-said (session)
  "Return the text that SESSION was shown."
  (mapconcat (lambda (update) (let-alist update .content.text))
             (magent-test-updates session "agent_message_chunk")))

(defun magent-test-menu (session)
  "Return an alist of the commands last advertised to SESSION."
  (mapcar (lambda (command) (let-alist command (cons .name .description)))
          (alist-get 'availableCommands
                     (car (last (magent-test-updates session "available_commands_update"))))))

(defun magent-test-sessions ()
  "Return the daemon's rows of isolated sessions."
  (append (alist-get 'sessions (magent-connection-call "_magent/action/sessions")) nil))

(defun magent-test-recorded ()
  "Return all that the viewer has of the latest isolated session, as text."
  (format "%S" (magent-connection-call "_magent/action/session"
                                       (list (assq 'id (car (magent-test-sessions)))))))

(defun magent-test-write (file text)
  "Write TEXT to FILE."
  (make-directory (file-name-directory (expand-file-name file)) t)
  (write-region text nil file nil 'silent))

(defun magent-test-pid ()
  "Wait for a command to write the file pid, and return that number."
  (magent-test-until (and (file-exists-p "pid")
                          (with-temp-buffer
                            (insert-file-contents "pid")
                            (and (> (buffer-size) 0) (read (current-buffer)))))))

(defun magent-test-dead-p (pid)
  "Return non-nil if the process PID has ended."
  (member (alist-get 'state (process-attributes pid)) '(nil "Z")))

(provide 'magent-test-action)
;;; magent-test-action.el ends here
