;;; magent-jobs-test.el --- The list of jobs -*- lexical-binding: t -*-

;;; Commentary:

;; The scripts are in test_jobs.py.

;;; Code:

(require 'magent-jobs)
(require 'magent-test-shell)

(defun magent-jobs-test-find (regexp)
  "Wait for REGEXP in the list of jobs, and move there."
  (set-buffer "*Magent Sessions*")
  (magent-test-until (goto-char (point-min)) (re-search-forward regexp nil t)))

(defun magent-jobs-test-opened (name)
  "Open the job at point, and return the text of the buffer for NAME."
  (magent-jobs-test-find (regexp-quote name))
  (magent-sessions-open)
  (with-current-buffer (magent-test-until (get-buffer (format "*Magent Job: %s*" name)))
    (prog1 (buffer-string) (quit-window t))))

(ert-deftest jobs-are-listed-opened-and-cancelled-one-at-a-time ()
  (magent-test-prompt (magent-test-session) "root")
  (magent-jobs)
  (magent-jobs-test-find "^working +root")
  (magent-jobs-test-find "^working +job-1 a +child .*\\(model\\|Writing\\)")
  (magent-test-until (string-match-p "Looking first" (magent-jobs-test-opened "job-1 a")))
  (magent-jobs-test-find "job-1 a")
  (magent-sessions-interrupt)
  (magent-jobs-test-find "^cancelled +job-1 a")
  (magent-jobs-test-find "^working +job-2 b")
  (magent-jobs-test-find "^running +job-3 .* command")
  (write-region "" nil "go")
  (magent-jobs-test-find "^completed +job-3")
  (should (equal (magent-jobs-test-opened "job-3 sh wait") "42\n")))

(ert-deftest rejecting-a-child-in-agent-shell-spares-the-family ()
  (magent-test-shell-open)
  (magent-test-shell-send "root")
  (magent-test-shell-see ": touch ")
  (magent-test-shell-press "Reject")
  (magent-test-shell-press "Allow")
  (magent-test-shell-see "Both have ended."))

(ert-deftest a-child-asks-in-an-idle-agent-shell ()
  (magent-test-shell-open)
  (magent-test-shell-send "root")
  (magent-test-shell-press "Allow")
  (magent-test-shell-see "Started.")
  (magent-test-until (eq (agent-shell-status) 'ready))
  (write-region "" nil "go")
  (magent-test-shell-see "a: touch made")
  (magent-test-shell-press "Allow")
  (magent-test-shell-see "job-1 (a) completed"))

;;; magent-jobs-test.el ends here
