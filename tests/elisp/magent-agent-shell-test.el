;;; magent-agent-shell-test.el --- The main job, in real agent-shell -*- lexical-binding: t -*-

;;; Code:

(require 'magent-test-shell)

(ert-deftest the-agent-fixes-a-failing-test ()
  (magent-test-shell-open)
  (magent-test-shell-send "Fix the failing test.")
  (magent-test-shell-press "Allow")
  (magent-test-shell-see "The test passes now.")
  (magent-test-until (eq (agent-shell-status) 'ready)))

(ert-deftest the-session-resumes-in-a-new-emacs ()
  (setq agent-shell-session-strategy 'latest)
  (magent-test-shell-open)
  (magent-test-shell-send "What did you do?")
  (magent-test-shell-see "I fixed add."))

(ert-deftest the-shell-works-after-an-interrupt-and-a-rejection ()
  (magent-test-shell-open)
  (magent-test-shell-send "Wait.")
  (magent-test-shell-press "Allow")
  (let ((pid (magent-test-until
              (and (file-exists-p "pid")
                   (with-temp-buffer (insert-file-contents "pid") (ignore-errors (read (current-buffer))))))))
    (call-interactively (key-binding (kbd "C-c C-c")))
    (magent-test-until (not (process-attributes pid))))
  (magent-test-shell-send "Remove it.")
  (magent-test-shell-press "Reject")
  (magent-test-shell-send "Are you there?")
  (magent-test-shell-see "Still here."))

(ert-deftest killing-the-shell-ends-its-command ()
  (magent-test-shell-open)
  (magent-test-shell-send "Wait.")
  (magent-test-shell-press "Allow")
  (magent-test-until (file-exists-p "pid"))
  (let ((locks (expand-file-name "locks" (getenv "MAGENT_HOME")))
        (kill-buffer-query-functions nil))
    (kill-buffer)
    (magent-test-until (directory-empty-p locks))))

;; This Emacs exits while the daemon waits for its answer.
(ert-deftest emacs-dies-during-a-question ()
  (magent-test-shell-open)
  (magent-test-shell-send "Make a file.")
  (magent-test-until (agent-shell-jump-to-latest-permission-button-row)))

(ert-deftest a-new-emacs-sees-the-history-and-the-question ()
  (setq agent-shell-session-strategy 'latest)
  (magent-test-shell-open)
  (magent-test-shell-see "Make a file.")
  (magent-test-shell-see "I will use echo.")
  (magent-test-shell-press "Allow")
  (magent-test-shell-see "It is made."))

(ert-deftest a-hunk-is-reverted-from-the-review-and-the-chat-is-forked ()
  (magent-test-shell-open)
  (magent-test-shell-send "Change it.")
  (magent-test-shell-press "Allow")
  (magent-test-shell-see "Changed.")
  (let ((shell (current-buffer)))
    (magent-review-changes)
    (with-current-buffer (magent-test-until (get-buffer "*Magent changes*"))
      (search-forward "+new")
      (diff-apply-hunk t))
    (should (equal (with-current-buffer "a.txt" (buffer-string)) "old\n"))
    (set-buffer shell)
    (magent-export-session "org")
    (magent-test-until (match-buffers "Magent .*\\.org"))
    (set-buffer shell)
    (magent-fork-session)
    (magent-test-until (cdr (magent-session-list)))
    (switch-to-buffer (magent-session-buffer (car (magent-session-list))))
    (should-not (eq (current-buffer) shell))
    (magent-test-shell-see "Changed.")))

;;; magent-agent-shell-test.el ends here
