;;; magent-bundled-skills-test.el --- Run what the skills recommend -*- lexical-binding: t -*-

;;; Commentary:

;; Each test is named for a skill.  It sets the scene that the skill's examples
;; assume, then runs every one of them.

;;; Code:

(require 'ert)
(require 'cl-lib)

(defun magent-skill-test-forms ()
  "Return the forms in the skill that $SKILL names.  Each block holds exactly one."
  (with-temp-buffer
    (insert-file-contents (getenv "SKILL"))
    (cl-loop while (re-search-forward "^```elisp\n" nil t)
             collect (read (current-buffer))
             do (should (looking-at-p "\n```$")))))

(defun magent-skill-test-run (&rest patterns)
  "Run the skill's forms here.  Each printed value must match its regexp in PATTERNS."
  (let ((forms (magent-skill-test-forms))
        (case-fold-search nil))
    (should (= (length forms) (length patterns)))
    (cl-loop for form in forms for pattern in patterns
             do (should (string-match-p pattern (format "%S" (save-current-buffer (eval form t))))))))

(defun magent-skill-test-visit (file text)
  "Make FILE hold TEXT, and make its buffer current."
  (write-region text nil file)
  (switch-to-buffer (find-file-noselect file)))

(ert-deftest emacs-runtime-inspection ()
  (require 'subr-x)
  (message "An earlier failure")
  (run-with-idle-timer 100 nil #'ignore)
  (magent-skill-test-run "An earlier failure"
                         "(wrong-type-argument listp oops) (.*car"
                         ":loaded-from \"[^\"]*subr-x.*:source-is-newer nil"
                         ":timers (.*ignore.*:cost ([0-9]"))

(defvar-keymap magent-skill-test-mode-map "C-k" #'kill-word "<remap> <kill-word>" #'kill-sexp)
(define-minor-mode magent-skill-test-mode "Shadow a key.")

(ert-deftest emacs-hook-debugging ()
  (magent-skill-test-visit "a.txt" "trailing ")
  (add-hook 'before-save-hook #'delete-trailing-whitespace)
  (add-hook 'before-save-hook (lambda () (erase-buffer)) nil t)
  (magent-skill-test-mode)
  (advice-add 'save-buffer :before #'ignore)
  (advice-add 'save-buffer :after (lambda (&rest _)) '((name . "outer")))
  (magent-skill-test-run ":local t :order (lambda (delete-trailing-whitespace \".*simple"
                         ":runs kill-sexp :before-remapping kill-word .*-test-mode .*:global kill-line"
                         "(\"outer\" ignore)")
  (should (equal (buffer-string) "trailing ")))

(ert-deftest emacs-command-variable-introspection ()
  (magent-skill-test-visit "a.txt" "-*- fill-column: 33 -*-")
  (magent-skill-test-run "fill-paragraph"
                         ":arguments (&optional arg) .*\"C-k\".*Kill the rest"
                         ":here 33 :default 70 :standard 70 :local t .*(fill-column \\. 33)"
                         "" "")
  (should-not (get-variable-watchers 'fill-column))
  (eval (nth 3 (magent-skill-test-forms)) t)
  (setq fill-column 44)
  (should (string-match-p "fill-column set to 44 in a.txt"
                          (with-current-buffer (messages-buffer) (buffer-string)))))

(defvar my-greeting "old")
(defun my-elisp-setup () (setq fill-column 55))

(ert-deftest emacs-config-reload ()
  (magent-skill-test-visit "init.el" "(error \"Not this\")\n(defvar my-greeting \"new\")\n")
  (magent-skill-test-run "\\`balanced" "" "\"init.el\"")
  (should (equal (list my-greeting fill-column (point)) '("new" 55 1)))
  (write-region "\n(oops\n" nil "init.el" t)
  (should (equal (eval (car (magent-skill-test-forms)) t) '(unbalanced-at-line 4))))

(ert-deftest emacs-buffer-editing ()
  (switch-to-buffer "draft")
  (insert "Teh cat\nteh cat\nlast")
  (narrow-to-region 17 21)
  (set-mark 17)
  (magent-skill-test-run "\"last\"" "2")
  (should (equal (list (point) (buffer-string)) '(21 "last")))
  (should-error (eval (cadr (magent-skill-test-forms)) t))
  (widen)
  (should (equal (buffer-string) "Teh cat\nthe cat\nlast"))
  (primitive-undo 1 (seq-drop-while #'null buffer-undo-list))
  (should (equal (buffer-string) "Teh cat\nteh cat\nlast")))

(ert-deftest lsp-workspace-workflow ()
  ;; Emacs Lisp's own Xref and Flymake backends stand where a server's would.
  (magent-skill-test-visit "a.el" "(defun greet ())\n(defun caller () (greet))\n")
  (load buffer-file-name)
  (make-directory user-emacs-directory t)
  (require 'flymake)
  (setq-local flymake-diagnostic-functions '(elisp-flymake-checkdoc)
              project-vc-external-roots-function #'ignore)
  (flymake-mode)
  (flymake-start)
  (magent-skill-test-run ":backend elisp :eglot nil .*:flymake t"
                         ":definitions ((\"[^\"]*a.el\".*:references (.*a.el\" 2 \"(defun caller"
                         "(1 :note \""))

(ert-deftest magit-workflow ()
  (require 'magit)
  (write-region "one\n" nil "a.txt")
  (magit-git-string "add" "a.txt")
  (write-region "two\n" nil "a.txt")
  (magit-status-setup-buffer)
  (goto-char (point-min))
  (re-search-forward "^modified +a.txt")
  (magit-section-show (magit-current-section))
  (re-search-forward "^\\+two")
  (magit-git-string "config" "user.name" "Test")
  (write-region "" nil "later.txt")
  (magent-skill-test-run ":type hunk :side unstaged :file \"a.txt\" :text \"@@.*\n-one\n\\+two"
                         ":staged (\"a.txt\") :unstaged (\"a.txt\") :conflicts nil :rebasing nil"
                         "")
  (should (string-search "later.txt" (buffer-string))))

(ert-deftest org-structure-workflow ()
  (magent-skill-test-visit "a.org" "#+startup: lognotedone
#+todo: TODO | DONE(d@)
* Work [0/1]
** TODO Write report
** Plan trip
*** Book train
* Later
[[*Nowhere]]
")
  (magent-skill-test-run "(\"Work\" \"Write report\") \"TODO\"" "\"DONE\"" "" "Nowhere")
  (should-not (memq 'org-add-log-note post-command-hook))
  (should (string-match-p (rx "* Work [1/1]\n** DONE Write report" (+ " ") ":review:\nCLOSED:"
                              (+ nonl) "<2030-01-15" (+ anychar) ":Effort:" (+ anychar)
                              "- State \"DONE\"" (+ anychar) "* Later\n"
                              (+ anychar) "** Plan trip\n*** Book train")
                          (buffer-string))))

(ert-deftest project-workflow ()
  (magent-skill-test-visit "a.txt" "")
  (insert "unsaved")
  (setq-local compile-command "make check")
  (magent-skill-test-run ":root \"[^\"]*/project/\"" ":command \"make check\"" "a.txt"))

;;; magent-bundled-skills-test.el ends here
