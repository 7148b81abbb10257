;;; magent-workflow-test.el --- Elisp Workflows against a real daemon -*- lexical-binding: t -*-

;;; Code:

(require 'magent-test-action)

(defconst sleeper '("sh" "-c" "sleep 600 & echo $! > pid; wait"))

;;;; Results

(ert-deftest a-workflow-returns-a-string-or-nil ()
  (should (equal (magent-test-run "é %s") '(completed "é %s")))
  (should (equal (magent-test-run nil) '(completed "")))
  (should (equal (magent-test-run 42)
                 '(failed "A Workflow returns a string or nil, not a integer")))
  (should (equal (magent-test-run (error "Oops")) '(failed "Oops")))
  (should (equal (magent-test-run (signal 'quit nil)) '(cancelled "")))
  (should (string-match-p "only through" (cadr (magent-test-run (iter-yield 1)))))
  (magent-test-register "plain" (lambda (_) "not a generator"))
  (should (string-match-p "magent-define-workflow"
                          (cadr (magent-test-ending (magent-test-start "plain"))))))

(ert-deftest an-invocation-knows-its-argument-and-origin ()
  (magent-test-register
   "who" (magent-test-workflow
          (magent-test-note (list (magent-action-invocation-argument invocation)
                                  (magent-action-invocation-raw-input invocation)
                                  (magent-action-invocation-options invocation)
                                  (magent-action-invocation-interactive-p invocation)
                                  (magent-action-invocation-scope invocation)
                                  (magent-action-invocation-parent-session invocation)
                                  (current-buffer)))))
  (let ((root (directory-file-name (file-truename default-directory)))
        (here (current-buffer)))
    (magent-test-ending (magent-test-start "who" :argument " a " :options (list :buffer here)))
    (should (equal (pop magent-test-trail) `("a" "/who a" (:buffer ,here) t ,root nil ,here)))
    (let ((chat (magent-test-session)))
      (magent-test-prompt chat "/who one\ntwo ")
      (should (equal (pop magent-test-trail)
                     `("one\ntwo" "/who one\ntwo " nil nil ,root ,(magent-session-id chat)
                       ,(magent-session-buffer chat)))))))

(ert-deftest progress-is-shown-and-not-stored ()
  (magent-test-register "slow" (magent-test-workflow (magent-action-progress invocation "Half way")))
  (let ((chat (magent-test-session)))
    (magent-test-prompt chat "/slow")
    (should (string-search "Half way" (magent-test-said chat)))
    (should-not (string-search "Half way" (magent-test-recorded)))))

;;;; Process Steps

(ert-deftest a-process-step-captures-its-call-site ()
  (make-directory "sub")
  (should
   (equal (magent-test-run
           (let ((default-directory (expand-file-name "sub/"))
                 (process-environment `("KEPT=k" "GONE=g" "OVER=old" ,@process-environment)))
             (concat (magent-workflow-process "Show"
                         '("sh" "-c" "echo ${PWD##*/} $KEPT ${GONE-unset} $OVER \"$0\"" "$(x); y")
                       :environment '(("OVER" . "new") ("GONE")))
                     (magent-workflow-process "Up" '("sh" "-c" "echo ${PWD##*/}") :directory ".."))))
          '(completed "sub k unset new $(x); y\nproject\n"))))

(ert-deftest a-process-step-gives-its-full-result ()
  (magent-test-run
   (magent-test-note (magent-workflow-process "Both" '("sh" "-c" "echo o; echo e >&2; exit 3")
                       :check nil :result 'full))
   (magent-test-note (magent-workflow-process "Slow" '("sleep" "600")
                       :check nil :result 'full :timeout 0.05)))
  (pcase-let ((`(,(cl-struct magent-action-process-result name stdout stderr exit-status timed-out-p)
                 ,slow)
               magent-test-trail))
    (should (equal (list name stdout stderr exit-status timed-out-p) '("Both" "o\n" "e\n" 3 nil)))
    (should (magent-action-process-result-timed-out-p slow))
    (should (>= (magent-action-process-result-duration-ms slow) 50))
    (should (= (magent-action-process-result-exit-status slow) 124))))

(ert-deftest the-default-process-deadline-is-an-option ()
  (setq magent-action-process-timeout 0.05)
  (should (equal (magent-test-run (magent-workflow-process "Nap" '("sleep" "600")))
                 '(failed "Nap timed out."))))

(ert-deftest a-process-step-takes-only-a-local-argv ()
  (dolist (argv '(nil "touch made" ("touch" made)))
    (should (string-search "non-empty list of strings"
                           (cadr (magent-test-run (magent-workflow-process "Bad" argv))))))
  (let ((remote (concat "/ssh:host.invalid:" default-directory)))
    (should (string-search "only on this host"
                           (cadr (magent-test-run
                                  (magent-workflow-process "Far" '("touch" "made") :directory remote)))))
    (should (string-search "only on this host"
                           (cadr (magent-test-run
                                  (let ((default-directory remote))
                                    (magent-workflow-process "Far" '("touch" "made"))))))))
  (should-not (file-exists-p "made")))

(ert-deftest the-ledger-keeps-bounded-output-and-the-workflow-all ()
  (setq magent-action-step-output-max-chars 200)
  (should (equal (magent-test-run
                  (magent-workflow-process "Quiet" '("sh" "-c" "echo hush$HUSH")
                    :environment '(("HUSH" . "value")) :record-command nil :record-output nil)
                  (magent-workflow-callback "Wait" (lambda (done) (funcall done 'completed 2000))
                    :activity-input "asked"
                    :activity-formatter (lambda (status size)
                                          (format "%s %s" status (make-string size ?x))))
                  (format "%d" (length (magent-workflow-process "Loud" '("seq" "100000")))))
                 '(completed "588895")))
  (let ((recorded (magent-test-recorded)))
    (should (< (length recorded) 1500))
    (dolist (kept '("seq 100000" "variables: HUSH" "input: asked" "completed xxx" "left out"))
      (should (string-search kept recorded)))
    (should-not (or (string-search "hush" recorded) (string-search "value" recorded)))))

;;;; Errors

(ert-deftest step-errors-are-typed-and-can-be-caught ()
  (should
   (equal (magent-test-run
           (condition-case failure (magent-workflow-process "Exit" '("sh" "-c" "exit 7"))
             (magent-action-process-error
              (magent-test-note (magent-action-process-result-exit-status (nth 2 failure)))))
           (condition-case failure (magent-workflow-process "Absent" '("no-such-program"))
             (magent-action-step-error (magent-test-note (car failure))))
           (condition-case failure (magent-workflow-agent-turn "Ask" "Hello")
             (magent-action-agent-error
              (magent-test-note (magent-execution-result-status (nth 2 failure)))))
           (condition-case failure
               (magent-workflow-callback "Call" (lambda (done) (funcall done 'failed "No")))
             (magent-action-callback-error (magent-test-note (cdr failure))))
           (condition-case failure (magent-workflow-callback "Start" (lambda (_) (error "Broke")))
             (magent-action-callback-error (magent-test-note (cadr failure))))
           (condition-case failure (magent-workflow-callback "Odd" (lambda (done) (funcall done t)))
             (magent-action-callback-error (magent-test-note (car failure))))
           "Recovered")
          '(completed "Recovered")))
  (should (equal magent-test-trail '(7 magent-action-process-error failed ("Call: No" "No")
                                       "Start: Broke" magent-action-callback-error))))

(ert-deftest clean-up-runs-once-when-a-step-fails ()
  (should (equal (magent-test-run
                  (unwind-protect (magent-workflow-process "Exit" '("false"))
                    (magent-test-note 'unwound)))
                 '(failed "Exit exited with status 1.")))
  (magent-test-run (unwind-protect
                       (progn (condition-case nil
                                  (unwind-protect (magent-workflow-process "Exit" '("false"))
                                    (magent-test-note 'inner))
                                (error (magent-test-note 'caught)))
                              (magent-workflow-process "Go on" '("true")))
                     (magent-test-note 'outer)))
  (garbage-collect)
  (should (equal magent-test-trail '(unwound inner caught outer))))

(ert-deftest a-callback-step-takes-the-first-done-and-keeps-live-values ()
  (magent-test-run
   (magent-test-note
    (magent-workflow-callback "Later"
        (lambda (done)
          (run-at-time 0.01 nil (lambda ()
                                  (funcall done 'completed (get-buffer "*scratch*"))
                                  (funcall done 'failed "Too late")))
          (lambda () (magent-test-note 'stopped))))))
  (should (equal magent-test-trail (list (get-buffer "*scratch*")))))

;;;; Agent Steps

(ert-deftest an-answer-is-terminal-and-an-agent-turn-is-private ()
  (magent-test-register
   "two" (magent-test-workflow
          (unwind-protect
              (let ((draft (magent-workflow-agent-turn "Think" "First" :result 'full
                                                       :request-context '(:unknown "private"))))
                (magent-workflow-answer "Say" (concat "Use " (magent-execution-result-content draft))
                  :append-argument-p t :tools '(grep read_file)
                  :resource-blocks '(((type . "resource")
                                      (resource (uri . "note:a") (text . "Attached")))))
                (magent-test-note 'resumed))
            (magent-test-note 'unwound)))
   :session-policy 'current)
  (let ((chat (magent-test-session)))
    (should (equal (magent-test-prompt chat "/two briefly") "end_turn"))
    (should (equal (magent-test-said chat) "The answer."))
    (should (equal magent-test-trail '(unwound)))
    (magent-test-prompt chat "And then?")))

(ert-deftest a-step-has-its-own-tuning-and-context ()
  (magent-test-write "deep/AGENTS.md" "Mind the depth.")
  (magent-test-write "wide/AGENTS.md" "Mind the width.")
  (magent-test-register
   "a" (magent-test-workflow
        (magent-workflow-agent-turn "Own" "Hello" :effort 'high
          :request-context (list :file-path (expand-file-name "deep/a.el") :model "test/other"))
        (magent-workflow-agent-turn "Plain" "Hello" :effort 'high :thinking 'disabled)))
  (should (eq 'completed
              (car (magent-test-ending
                    (magent-action-invoke
                     "a" (magent-test-session)
                     :request-context (list :file-path (expand-file-name "wide/a.el"))
                     :resource-blocks '(((type . "resource")
                                         (resource (uri . "note:a") (text . "Attached"))))
                     :on-complete (lambda (&rest _) (magent-test-note 'complete))))))))

(ert-deftest bad-agent-options-fail-before-submission ()
  (dolist (case '(((:tools (no_such_tool)) . "no_such_tool") ((:effort huge) . "huge")
                  ((:thinking maybe) . "maybe") ((:skills ("absent")) . "absent")
                  ((:agent nobody) . "nobody") ((:buffers ("*absent*")) . "*absent*")
                  ((:result some) . ":result") ((:resource-blocks (((type . "x")))) . "argument")))
    (let ((ending (magent-test-run
                   (magent-workflow-agent-turn "Ask" "Hello"
                     :tools (plist-get (car case) :tools) :effort (plist-get (car case) :effort)
                     :thinking (plist-get (car case) :thinking) :agent (plist-get (car case) :agent)
                     :skills (plist-get (car case) :skills) :result (plist-get (car case) :result)
                     :buffers (plist-get (car case) :buffers)
                     :resource-blocks (plist-get (car case) :resource-blocks)))))
      (should (eq (car ending) 'failed))
      (should (string-search (cdr case) (cadr ending))))))

(ert-deftest an-error-in-clean-up-fails-an-answered-invocation ()
  (should (equal (magent-test-run (unwind-protect (magent-workflow-answer "Say" "Hello")
                                    (error "Untidy")))
                 '(failed "Untidy"))))

;;;; Cancellation

(defun register-waiter (policy)
  "Register \"wait\", with POLICY, to wait in the Step that its argument names."
  (magent-test-register
   "wait" (magent-test-workflow
           (unwind-protect
               (condition-case nil
                   (progn
                     (pcase (magent-action-invocation-argument invocation)
                       ("process" (magent-workflow-process "Wait" sleeper))
                       ("agent" (magent-workflow-agent-turn "Wait" "Go" :tools '(bash)))
                       ("answer" (magent-workflow-answer "Wait" "Go" :tools '(bash)))
                       ("callback"
                        (magent-workflow-callback "Wait"
                            (lambda (done)
                              (let ((process (start-process "wait" nil "sleep" "600")))
                                (magent-test-write "pid" (format "%d" (process-id process)))
                                (lambda ()
                                  (delete-process process)
                                  (funcall done 'completed "Too late")))))))
                     (magent-test-note 'resumed))
                 (error (magent-test-note 'caught)))
             (magent-test-note 'unwound)))
   :session-policy policy))

(defun cancel-at-each-step (start cancel)
  "For each kind of Step, give it to START, and what that returns to CANCEL."
  (dolist (kind '("process" "agent" "answer" "callback"))
    (setq magent-test-trail nil)
    (let* ((started (funcall start kind))
           (pid (magent-test-pid)))
      (should-not (magent-test-dead-p pid))
      (funcall cancel started)
      (magent-test-until (and magent-test-trail (magent-test-dead-p pid)))
      (should (equal (remq 'complete magent-test-trail) '(unwound)))
      (delete-file "pid"))))

(ert-deftest cancelling-from-emacs-ends-each-kind-of-step ()
  (register-waiter 'isolated)
  (cancel-at-each-step (lambda (kind) (magent-test-start "wait" :argument kind))
                       (lambda (invocation)
                         (magent-action-cancel nil "Enough")
                         (should (equal (magent-test-ending invocation) '(cancelled "Enough")))))
  (magent-test-until (equal (mapcar (lambda (row) (alist-get 'status row)) (magent-test-sessions))
                            (make-list 4 "cancelled"))))

(ert-deftest cancelling-a-chat-ends-each-kind-of-step ()
  (let ((chat (magent-test-session)) reason)
    (dolist (policy '(current isolated))
      (register-waiter policy)
      (cancel-at-each-step
       (lambda (kind)
         (setq reason nil)
         (magent-session-request
          chat "session/prompt" `((sessionId . ,(magent-session-id chat))
                                  (prompt . [((type . "text") (text . ,(concat "/wait " kind)))]))
          (lambda (result) (setq reason (alist-get 'stopReason result)))))
       (lambda (_)
         (magent-session-notify chat "session/cancel" `((sessionId . ,(magent-session-id chat))))
         (should (equal (magent-test-until reason) "cancelled")))))))

(ert-deftest losing-the-connection-ends-each-kind-of-step ()
  (register-waiter 'current)
  (let ((chat (magent-test-session)))
    (cancel-at-each-step
     (lambda (kind)
       (magent-session-request
        chat "session/prompt" `((sessionId . ,(magent-session-id chat))
                                (prompt . [((type . "text") (text . ,(concat "/wait " kind)))]))))
     (lambda (_) (magent-connection-close))))
  (register-waiter 'isolated)
  (cancel-at-each-step (lambda (kind) (magent-test-start "wait" :argument kind))
                       (lambda (invocation)
                         (magent-connection-close)
                         (should (eq (car (magent-test-ending invocation)) 'failed)))))

(ert-deftest cancellation-from-inside-is-terminal ()
  (should (equal (magent-test-run
                  (condition-case nil
                      (magent-workflow-callback "Ask" (lambda (done) (funcall done 'cancelled)))
                    (error nil))
                  (magent-test-note 'resumed))
                 '(cancelled "")))
  (should (equal (magent-test-run
                  (unwind-protect
                      (progn (magent-action-cancel invocation)
                             (sleep-for 0.1)
                             (magent-test-note 'still-running)
                             (magent-workflow-process "Late" '("touch" "made")))
                    (magent-test-note 'unwound)))
                 '(cancelled "")))
  (should (equal magent-test-trail '(still-running unwound)))
  (should-not (file-exists-p "made")))

(ert-deftest invocations-overlap-their-waits ()
  (magent-test-register
   "meet" (magent-test-workflow
           (magent-workflow-process "Meet"
               `("sh" "-c" "touch $0; until [ -e a -a -e b ]; do sleep 0.01; done"
                 ,(magent-action-invocation-argument invocation)))))
  (let ((both (list (magent-test-start "meet" :argument "a") (magent-test-start "meet" :argument "b"))))
    (magent-test-until (equal (mapcar #'magent-action-invocation-status both)
                              '(completed completed)))))

;;; magent-workflow-test.el ends here
