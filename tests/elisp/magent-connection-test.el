;;; magent-connection-test.el --- The socket to a real daemon -*- lexical-binding: t -*-

;;; Code:

(require 'magent-test)

(ert-deftest a-missing-program-says-what-to-do ()
  (let ((magent-program '("no-such-magent")))
    (should (string-match-p "no-such-magent.*magent-program"
                            (cadr (should-error (magent-connection-call "session/list")))))))

(ert-deftest a-daemon-that-cannot-start-says-why ()
  (make-directory (expand-file-name "ledger.sqlite" (getenv "MAGENT_HOME")))
  (should (string-match-p "Could not open .*ledger.sqlite"
                          (cadr (should-error (magent-connection-call "session/list"))))))

(ert-deftest a-version-mismatch-names-the-part-to-upgrade ()
  (let ((magent-connection-protocol 99))
    (should (string-match-p "Upgrade the magent program"
                            (cadr (should-error (magent-connection-call "session/list")))))))

(ert-deftest an-answer-that-arrives-while-tramp-waits-is-not-lost ()
  (magent-connection-call "session/list")
  (let (answer)
    (magent-connection-request "session/list" nil (lambda (result) (setq answer result)))
    (let (timer-list)
      (while (not magent-connection--inbox)
        (accept-process-output (websocket-conn magent-connection--socket) 1 nil 0)))
    (magent-test-until answer)))

(ert-deftest messages-of-every-frame-size-arrive-whole ()
  (dolist (size `(,@(number-sequence 1 60) ,@(number-sequence 65420 65470) 3000000))
    (let ((text (concat "é" (make-string size ?x))))
      (should (equal text (alist-get 'argument (magent-connection-call
                                                "_magent/action/parse"
                                                `((text . ,(concat "/help " text))))))))))

(ert-deftest other-work-gets-a-turn-during-a-long-backlog ()
  (let (order)
    (dolist (name '(first second third))
      (magent-connection--later
       (lambda ()
         (push name order)
         (run-at-time 0 nil (lambda () (push 'other order)))
         (let ((until (+ (float-time) magent-connection--slice)))
           (while (<= (float-time) until))))))
    (magent-test-until (length= order 6))
    (should (equal (nreverse order) '(first other second other third other)))))

(ert-deftest raw-bytes-are-sent-as-valid-text ()
  (should (equal (magent-test-prompt (magent-test-session) (string ?é ?😀 #x3fffe9)) "end_turn")))

;;; magent-connection-test.el ends here
