;;; magent-test.el --- Helpers for the ERT tests -*- lexical-binding: t -*-

;;; Commentary:

;; pytest starts each test in an Emacs of its own, in a fresh project, with a
;; scripted model.  The test's twin in a .py file here holds that script.

;;; Code:

(require 'ert)
(require 'magent)
(require 'magent-session)

(defvar magent-test-messages nil "What the session was sent, newest first.")
(defvar magent-test-choice "allow_once" "How to answer permission requests, or nil.")

(defmacro magent-test-until (&rest body)
  "Let Emacs run until BODY returns non-nil, and return that."
  `(let ((deadline (+ (float-time) 40)) value)
     (while (not (setq value (progn ,@body)))
       (when (> (float-time) deadline)
         (ert-fail (list "Timed out" ',body (buffer-substring-no-properties 1 (point-max)))))
       (accept-process-output nil 0.01))
     value))

(defun magent-test-request (session method &optional params)
  "Call METHOD with PARAMS for SESSION.  Return the result, or the error's message."
  (let (outcome)
    (magent-session-request session method params
                            (lambda (result) (setq outcome (list result)))
                            (lambda (failure) (setq outcome (list (alist-get 'message failure)))))
    (car (magent-test-until outcome))))

(defun magent-test-session ()
  "Open a session in a buffer of its own, without agent-shell."
  (with-current-buffer (generate-new-buffer " chat")
    (let ((session (magent-session-create #'magent-test--deliver)))
      (should (consp (magent-test-request session "session/new")))
      session)))

(defun magent-test--deliver (message)
  "Record MESSAGE, and answer it if it asks for permission."
  (push message magent-test-messages)
  (when-let* ((id (alist-get 'id message)) (magent-test-choice))
    (magent-connection-respond
     id `((outcome (outcome . "selected") (optionId . ,magent-test-choice))))))

(defun magent-test-questions ()
  "Return how many approvals were asked for."
  (seq-count (lambda (message) (assq 'id message)) magent-test-messages))

(defun magent-test-prompt (session text)
  "Send TEXT to SESSION.  Return the stop reason, or the error's message."
  (let ((answer (magent-test-request session "session/prompt"
                                     `((sessionId . ,(magent-session-id session))
                                       (prompt . [((type . "text") (text . ,text))])))))
    (if (stringp answer) answer (alist-get 'stopReason answer))))

(defun magent-test-stop-daemon ()
  "Stop the daemon, and wait for Emacs to notice."
  (call-process (car magent-program) nil nil nil "stop")
  (magent-test-until (not (magent-connection-open-p))))

(provide 'magent-test)
;;; magent-test.el ends here
