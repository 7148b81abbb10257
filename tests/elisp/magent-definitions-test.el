;;; magent-definitions-test.el --- Agent, skill and capability commands -*- lexical-binding: t -*-

;;; Code:

(require 'ert-x)
(require 'magent-definitions)
(require 'magent-test)

(defmacro magent-definitions-test-shown (name &rest body)
  "Run BODY, and return the text of the buffer NAME that it then shows."
  (declare (indent 1))
  `(save-window-excursion
     (when (get-buffer ,name) (kill-buffer ,name))
     (save-current-buffer ,@body)
     (with-current-buffer (magent-test-until (get-buffer ,name))
       (buffer-substring-no-properties (point-min) (point-max)))))

(defmacro magent-definitions-test-says (pattern &rest body)
  "Run BODY, and wait for a message that matches PATTERN."
  (declare (indent 1))
  `(ert-with-message-capture said ,@body (magent-test-until (string-match-p ,pattern said))))

(ert-deftest agents-are-listed-saved-and-chosen ()
  (let ((listed (magent-definitions-test-shown "*Magent agents*" (magent-list-agents))))
    (should (string-match-p "^writer +all +user +Writes é" listed))
    (should (string-match-p "broken.md: the frontmatter never ends" listed))
    (should-not (string-match-p "^title" listed)))
  (should (string-match-p "^title" (magent-definitions-test-shown "*Magent agents*"
                                     (magent-list-agents t))))
  (should (equal (magent-save-agent 'plan) (expand-file-name ".magent/agent/plan.md")))
  (magent-definitions-test-says "plan.md only tightens" (magent-load-agent-files))
  (should-error (magent-set-default-agent "explore") :type 'user-error)
  (magent-set-default-agent 'writer)
  (magent-test-prompt (magent-test-session) "Hello."))

(ert-deftest skills-are-listed-and-described ()
  (should (string-match-p "^tidy +project +A skill"
                          (magent-definitions-test-shown "*Magent skills*" (magent-list-skills))))
  (should (string-match-p "Do it well"
                          (magent-definitions-test-shown "*Help*"
                            (set-buffer "*Magent skills*")
                            (re-search-forward "^tidy")
                            (magent-definitions-describe-at-point))))
  (magent-definitions-test-says "has 11 skills" (magent-reload-skills)))

(ert-deftest capabilities-are-explained-and-switched ()
  (switch-to-buffer (find-file-noselect "init.el"))
  (cl-flet ((explained (prompt)
              (magent-definitions-test-shown "*Magent capability scores*"
                (magent-explain-current-capabilities prompt))))
    (should (string-match-p "^emacs-config-reload +suggested +score 5 +the prompt has none"
                            (explained "Hello.")))
    (let ((session (magent-test-session)))
      (magent-test-prompt session "Reload this.")
      (should (string-match-p "emacs-config-reload +active +score 6 .*keyword reload"
                              (magent-definitions-test-shown "*Magent active capabilities*"
                                (magent-open-active-capabilities))))
      (magent-definitions-test-says "is off" (magent-toggle-capability "emacs-config-reload"))
      (should (string-match-p "switched off in this session" (explained "Reload this.")))
      (magent-test-prompt session "Reload this.")
      (magent-definitions-test-says "No capability" (magent-open-active-capabilities))
      (magent-definitions-test-says "follow the settings" (magent-clear-capability-overrides))
      (should (string-match-p "emacs-config-reload +active" (explained "Reload this.")))))
  (should (string-match-p "^magit-workflow +active +bundled"
                          (magent-definitions-test-shown "*Magent capabilities*"
                            (magent-list-capabilities))))
  (should (string-match-p "Modes: magit-mode"
                          (magent-definitions-test-shown "*Help*"
                            (magent-describe-capability 'magit-workflow))))
  (magent-definitions-test-says "has 9 capabilities" (magent-reload-capabilities)))

(ert-deftest a-plain-prompt-is-sent-from-a-file ()
  (switch-to-buffer (find-file-noselect "main.py"))
  (should (equal (magent-test-prompt (magent-test-session) "Say hello.") "end_turn")))

;;; magent-definitions-test.el ends here
