;;; magent-chat-test.el --- The mode, the menu and the chat commands -*- lexical-binding: t -*-

;;; Code:

(require 'magent-test-shell)

(defmacro magent-test-typing (text &rest body)
  "Run BODY as if the user answered the minibuffer with TEXT, which batch Emacs cannot read."
  (declare (indent 1))
  `(cl-letf (((symbol-function 'read-string)
              (lambda (_prompt _initial _history default &rest _)
                (if (string-empty-p ,text) (or default "") ,text))))
     ,@body))

(defun magent-test-from-code (function)
  "Call FUNCTION in calc.el, and wait for the turn that it starts to end."
  (let ((turns (lambda ()
                 (if-let* ((session (car (magent-session-list))))
                     (with-current-buffer (magent-session-buffer session)
                       (how-many "Done\\." (point-min) (point-max)))
                   0))))
    (switch-to-buffer (find-file-noselect "calc.el"))
    (let ((before (funcall turns)))
      (funcall function)
      (magent-test-until (and (> (funcall turns) before) (not (magent-agent-shell-processing-p)))))))

(ert-deftest every-key-and-menu-entry-is-a-command ()
  (magent-mode)
  (should (eq (key-binding (kbd "C-c m d")) 'magent-dwim))
  (map-keymap (lambda (_key command) (should (commandp command))) magent-command-map)
  (require 'magent-menu)
  (let ((commands (mapcar (lambda (suffix) (oref suffix command)) (transient-suffixes 'magent-menu))))
    (should (memq 'magent-start commands))
    (dolist (command commands)
      (when (autoloadp (symbol-function command)) (autoload-do-load (symbol-function command)))
      (should (commandp command))))
  (magent-mode -1)
  (should-not (keymapp (key-binding (kbd "C-c m")))))

(ert-deftest commands-send-prompts-from-a-file ()
  (transient-mark-mode)
  (magent-test-from-code
   (lambda ()
     (magent-agent-shell-send-prompt "First." :no-focus t)
     (should (equal (buffer-name (window-buffer)) "calc.el"))))
  (with-current-buffer (magent-session-buffer (magent-session-here))
    (goto-char (point-max))
    (insert "half a thought"))
  (magent-test-from-code (lambda () (search-forward "calc-tw") (magent-agent-shell-ask-at-point)))
  (should (equal (current-kill 0) "half a thought"))
  (magent-test-from-code
   (lambda ()
     (push-mark (pos-bol) t t)
     (forward-line)
     (magent-test-typing "Why?" (magent-dwim))
     (with-current-buffer "calc.el" (deactivate-mark))))
  (magent-test-from-code
   (lambda ()
     (goto-char (point-min))
     (setq-local flymake-diagnostic-functions
                 (list (lambda (report &rest _)
                         (funcall report (list (flymake-make-diagnostic (current-buffer) 2 4
                                                                        :error "Too short"))))))
     (flymake-mode)
     (flymake-start)
     (magent-test-typing "" (magent-dwim))))
  (magent-test-from-code (lambda () (magent-agent-shell-run-command "explain" "the sum")))
  (should (length= (magent-session-list) 1)))

(ert-deftest chosen-skills-apply-once ()
  (magent-test-from-code
   (lambda ()
     (magent-agent-shell-toggle-skill-for-next-request "tidy")
     (magent-agent-shell-send-prompt "One.")))
  (magent-test-from-code (lambda () (magent-agent-shell-send-prompt "Two.")))
  (magent-test-from-code (lambda () (magent-agent-shell-send-prompt "Three." :skills '(neat))))
  (magent-test-from-code
   (lambda ()
     (magent-agent-shell-toggle-skill-for-next-request "tidy")
     (magent-agent-shell-clear-skills-for-next-request)
     (magent-agent-shell-send-prompt "Four.")))
  (let (offered)
    (let ((completing-read-function (lambda (_prompt names &rest _) (push names offered) "x")))
      (magent-chat--choose-skill)
      (magent-chat--choose-command))
    (should (member "explain" (car offered)))
    (should (member "tidy" (cadr offered)))))

(ert-deftest the-indicator-follows-the-turn ()
  (magent-mode)
  (should (equal (magent-mode-indicator) " Magent"))
  (magent-test-shell-open)
  (magent-test-shell-send "Wait.")
  (magent-test-until (equal (magent-mode-indicator) " Magent[1?]"))
  (magent-test-shell-press "Allow")
  (magent-test-until (equal (magent-mode-indicator) " Magent[1*]"))
  (with-current-buffer (find-file-noselect "calc.el")
    (should (magent-agent-shell-processing-p))
    (magent-agent-shell-interrupt t))
  (magent-test-until (equal (magent-mode-indicator) " Magent")))

(ert-deftest a-prompt-sent-during-a-turn-is-queued ()
  (magent-test-shell-open)
  (magent-test-shell-send "First.")
  (magent-agent-shell-send-prompt "Second.")
  (magent-test-shell-see "Both done."))

;;; magent-chat-test.el ends here
