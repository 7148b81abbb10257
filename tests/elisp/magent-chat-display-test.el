;;; magent-chat-display-test.el --- What the chat shows, and what point is on -*- lexical-binding: t -*-

;;; Code:

(require 'magent-test-keys)

(ert-deftest a-turn-ends-with-its-files-and-reopens-whole ()
  (magent-mode)
  (magent-test-shell-open)
  (magent-test-submit "Go.")
  (magent-test-shell-see "Review with")
  (should (magent-test-shows "Changed 2 files: a.txt, b.txt (new)."))
  (should (magent-test-shows "✗ 1 failed"))
  (should (magent-test-shows " (failed)"))
  (magent-test-submit "Thanks.")
  (magent-test-shell-see "Welcome.")
  (magent-test-until (eq (agent-shell-status) 'ready))
  (should (= 1 (how-many "Review with" (point-min) (point-max))))
  (kill-buffer)
  (setq agent-shell-session-strategy 'latest)
  (magent-test-shell-open)
  (magent-test-shell-see "Welcome.")
  (should (magent-test-shows "OUT_2"))
  (should (string-search "+brand new" (buffer-string))))

(ert-deftest point-follows-in-a-window-that-is-not-selected ()
  (magent-mode)
  (magent-test-shell-open)
  (let ((chat (selected-window)))
    (delete-other-windows)
    (select-window (split-window))
    (find-file "a.txt")
    (magent-agent-shell-send-prompt "Go." :no-focus t)
    (magent-test-until (file-exists-p "started"))
    (magent-test-press "C-c m s" "Mind the gap")
    (with-current-buffer (window-buffer chat) (magent-test-shell-see "You: Mind the gap"))
    (write-region "" nil "go-on")
    (magent-test-until (not (magent-agent-shell-processing-p)))
    (should (equal (buffer-name (window-buffer)) "a.txt"))
    (magent-test-press "C-x o n o")
    (should (string-suffix-p "Magent> no" (buffer-string)))
    (magent-test-press "M-< w")
    (should (string-suffix-p "Magent> now" (buffer-string)))))

(defun magent-test-dwim (words)
  "Press the key of `magent-dwim', type WORDS, and wait in the chat for the answer."
  (magent-mode)
  (magent-test-press "C-c m d" words)
  (should magent-session-current)
  (magent-test-shell-see "Done."))

(ert-deftest dwim-on-a-problem ()
  (find-file "a.txt")
  (setq-local flymake-diagnostic-functions
              (list (lambda (report &rest _)
                      (funcall report (list (flymake-make-diagnostic (current-buffer) 1 2
                                                                     :error "100% wrong"))))))
  (flymake-mode)
  (flymake-start)
  (magent-test-dwim "Why?"))

(ert-deftest dwim-on-a-compilation-error ()
  (pop-to-buffer (compile "cat build.log"))
  (magent-test-until (not (get-buffer-process (current-buffer))))
  (goto-char (point-min))
  (search-forward "its detail")
  (magent-test-dwim ""))

(ert-deftest dwim-on-a-diff-hunk ()
  (switch-to-buffer "*changes*")
  (call-process "git" nil t nil "diff")
  (diff-mode)
  (search-backward "+new")
  (magent-test-dwim "Why?"))

(ert-deftest dwim-on-a-magit-hunk ()
  (require 'magit)
  (magit-diff-unstaged)
  (magent-test-until (with-current-buffer (window-buffer) (derived-mode-p 'magit-diff-mode)))
  (set-buffer (window-buffer))
  (search-forward "+new")
  (magent-test-dwim "Why?"))

;;; magent-chat-display-test.el ends here
