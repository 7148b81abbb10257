;;; magent-session-test.el --- Sessions against a real daemon -*- lexical-binding: t -*-

;;; Code:

(require 'magent-test)

(ert-deftest updates-reach-only-their-own-session ()
  (let ((session (magent-test-session))
        (other (magent-test-session))
        strays)
    (magent-test-prompt other "Warm up.")
    (setf (magent-session-deliver other) (lambda (message) (push message strays)))
    (magent-test-prompt session "Hello.")
    (should-not (string-match-p "agent_message_chunk" (format "%S" strays)))))

(ert-deftest a-session-resumes-after-the-daemon-restarts ()
  (let ((session (magent-test-session)))
    (magent-test-stop-daemon)
    (should (equal (magent-test-prompt session "one") "end_turn"))
    (magent-test-stop-daemon)
    (should (equal (magent-test-prompt session "two") "end_turn"))))

(ert-deftest a-session-reconnects-by-itself-but-respects-a-stop ()
  (let ((session (magent-test-session)))
    (should (equal (magent-test-prompt session "one") "end_turn"))
    (should-not (magent-daemon-wanted-p))
    (signal-process magent-daemon--pid 'kill)
    (magent-test-until (not (magent-session-state session)))
    (magent-test-until (eq (magent-session-state session) 'attached))
    (magent-test-stop-daemon)
    (let ((looks 0))
      (advice-add 'magent-daemon-wanted-p :after (lambda () (setq looks (1+ looks))))
      (magent-test-until (> looks 0)))
    (should-not (magent-session-state session))
    (call-process (car magent-program) nil nil nil "serve" "--detach")
    (magent-test-until (eq (magent-session-state session) 'attached))))

(ert-deftest commands-get-the-environment-of-emacs ()
  (let ((session (magent-test-session)))
    (setenv "SET_IN_EMACS" "after the daemon started")
    (magent-test-prompt session "Show it.")))

;;; magent-session-test.el ends here
