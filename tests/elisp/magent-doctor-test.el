;;; magent-doctor-test.el --- Doctor and its probes -*- lexical-binding: t -*-

;;; Code:

(require 'magent-test)
(require 'magent-doctor)
(require 'compile)
(require 'flymake)

(setq magent-bypass-permission t)       ; for Doctor, it skips only the question

(defun magent-test-doctor (&optional argument)
  "Run Doctor with ARGUMENT from the current buffer.  Return (STATUS . RESULT)."
  (let (outcome)
    (magent-action-run "doctor" :argument argument
                       :on-complete (lambda (status result) (setq outcome (cons status result))))
    (magent-test-until outcome)))

(defmacro magent-test-probe (id value &rest keys)
  "Register the probe ID, which returns VALUE, with KEYS."
  `(magent-doctor-register-probe ,id :collector (lambda (invocation state) invocation state ,value)
                                 ,@keys))

(defun magent-test-origin-probe ()
  "Register a probe that names its invocation's origin buffer."
  (magent-test-probe 'e-origin
                     (list :buffer (buffer-name (magent-action-invocation-origin-buffer invocation)))))

(defun magent-test-fails-with (regexp)
  "Check that Doctor fails with a message that matches REGEXP."
  (pcase-let ((`(,status . ,result) (magent-test-doctor)))
    (should (eq status 'failed))
    (should (string-match-p regexp (format "%s" (magent-execution-result-error result))))))

(ert-deftest secrets-in-every-source ()
  (find-file-noselect ".env")
  (with-current-buffer (get-buffer-create "*compilation*")
    (insert "curl https://me:hunter2-url@example.org\nusing hunter2-variable and hunter2-env
-----BEGIN RSA PRIVATE KEY-----\nhunter2pem\n-----END RSA PRIVATE KEY-----
other.env:1:X=hunter2-quoted\nmake: done\n")
    (compilation-mode))
  (message "magent says hunter2aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa")
  (display-warning 'magent "the password is hunter2-warning")
  (switch-to-buffer (find-file-noselect "a.py"))
  (rename-buffer "a.py eyJhunter2aa.hunter2bb.cc")
  (setq-local flymake-diagnostic-functions
              (list (lambda (report &rest _)
                      (funcall report (list (flymake-make-diagnostic
                                             (current-buffer) 1 2 :error "Unused hunter2-env"))))))
  (flymake-mode)
  (flymake-start)
  (magent-test-probe 'nested '((plain . "kept") (deep . [(:apiKey ("hunter2-nested"))])))
  (magent-test-probe 'failing (error "Rejected token=hunter2-error"))
  (should (eq 'completed
              (car (magent-test-doctor
                    (mapconcat (lambda (probe) (plist-get probe :id))
                               `((:id "project") (:id "magent-logs") ,@(magent-doctor-list-probes))
                               " "))))))

(ert-deftest in-a-forbidden-buffer ()
  (switch-to-buffer (find-file-noselect ".env"))
  (magent-test-doctor "source-context"))

(ert-deftest failing-probes ()
  (should-error (magent-test-probe "Capital" 1))
  (should-error (magent-doctor-register-probe 'no-collector))
  (switch-to-buffer (find-file-noselect "a.txt"))
  (magent-test-probe 'f-not-here 1 :predicate #'ignore)
  (magent-test-origin-probe)
  (magent-test-probe 'd-process (magent-doctor-run-process state "sh" '("-c" "echo said; exit 3"))
                     :timeout 20)
  (magent-test-probe 'c-slow-process (magent-doctor-run-process state "sleep" '("60") 0.1))
  (magent-test-probe 'c-remote (magent-doctor-run-process state "true" nil nil "/ssh:host.invalid:/"))
  (magent-test-probe 'b-slow (sleep-for 60) :timeout 0.1)
  (magent-test-probe 'a-error (error "Broken"))
  (should (eq 'completed (car (magent-test-doctor))))
  (should-not (get-process "magent-doctor")))

(ert-deftest live-data ()
  (magent-test-probe 'live (list :buffer (current-buffer)))
  (magent-test-fails-with "live buffer"))

(ert-deftest circular-data ()
  (magent-test-probe 'loop (let ((list (list 1 2))) (nconc list list)))
  (magent-test-fails-with "circular"))

(ert-deftest the-overall-deadline ()
  (write-region "doctor_total_timeout = 0.2\n" nil
                (expand-file-name "config.toml" (getenv "MAGENT_HOME")) t)
  (magent-test-probe 'slow (sleep-for 2) :timeout 0)
  (magent-test-fails-with "doctor_total_timeout"))

(ert-deftest from-a-chat ()
  (setq magent-bypass-permission nil)
  (magent-test-origin-probe)
  (switch-to-buffer (find-file-noselect "a.txt"))
  (let ((session (magent-test-session)))
    (should (equal (magent-test-prompt session "/doctor") "end_turn"))
    (should (string-match-p "to test/scripted\\?.*\\(\n.*\\)*- e-origin" (format "%s" magent-test-messages)))
    (magent-test-prompt session "Thanks.")))

(ert-deftest choosing-probes ()
  (switch-to-buffer (find-file-noselect "a.txt"))
  (cl-letf (((symbol-function 'completing-read-multiple) ; batch Emacs has no minibuffer to type in
             (lambda (_prompt ids _predicate _match initial)
               (should (string-search "project" initial))
               (seq-difference ids (split-string initial ",")))))
    (let ((invocation (let ((current-prefix-arg '(4)))
                        (call-interactively #'magent-action-run-doctor))))
      (magent-test-until (eq (magent-action-invocation-status invocation) 'completed)))))

;;; magent-doctor-test.el ends here
