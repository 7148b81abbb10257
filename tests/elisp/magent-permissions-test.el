;;; magent-permissions-test.el --- Trust, bypass, hooks and the audit browser -*- lexical-binding: t -*-

;;; Code:

(require 'cl-lib)
(require 'magent-audit)
(require 'magent-permissions)
(require 'magent-test-shell)

(ert-deftest bypass-applies-from-the-next-prompt ()
  (let ((session (magent-test-session)))
    (magent-toggle-bypass-permission)
    (magent-test-prompt session "One.")
    (should (= (magent-test-questions) 0))
    (magent-toggle-bypass-permission)
    (magent-test-prompt session "Two.")
    (should (= (magent-test-questions) 1))))

(ert-deftest trust-shows-the-files-and-can-be-forgotten ()
  (let ((session (magent-test-session)))
    (cl-letf (((symbol-function 'yes-or-no-p) (lambda (_) (search-forward "bash = \"allow\""))))
      (should (magent-trust-project)))
    (magent-test-prompt session "One.")
    (should (= (magent-test-questions) 0))
    (magent-forget-project-trust)
    (magent-test-prompt session "Two.")
    (should (= (magent-test-questions) 1))))

(ert-deftest the-audit-browser-filters-and-expands ()
  (magent-test-prompt (magent-test-session) "One.")
  (magent-open-audit)
  (should (= (count-lines 1 (point-max)) 5))
  (should (looking-at-p ".*tool-call-end +build +bash +ok"))
  (cl-letf (((symbol-function 'completing-read) (lambda (&rest _) "allow")))
    (call-interactively (key-binding "d")))
  (should (= (count-lines 1 (point-max)) 1))
  (call-interactively (key-binding "\t"))
  (should (string-search "request_id" (get-char-property (point) 'after-string)))
  (call-interactively (key-binding "c"))
  (should (= (count-lines 1 (point-max)) 5)))

(ert-deftest hook-functions-object-at-each-point ()
  (let ((complaints (list "Not yet")))
    (add-hook 'magent-before-tool-functions
              (lambda (event)
                (when-let* ((command (alist-get 'command (plist-get event :arguments))))
                  (error "Never %s" command))))
    (add-hook 'magent-after-edit-functions
              (lambda (event) (concat "Saw " (file-relative-name (plist-get event :file)))))
    (add-hook 'magent-end-of-turn-functions (lambda (_event) (pop complaints)))
    (should (equal (magent-test-prompt (magent-test-session) "Go.") "end_turn"))))

(ert-deftest the-shell-shows-questions-and-the-plan-as-they-are ()
  (magent-test-shell-open)
  (magent-test-shell-send "Go.")
  (magent-test-shell-see "Tidy the parser")
  (magent-test-until (agent-shell-jump-to-latest-permission-button-row))
  (let ((start (progn (search-backward "Permission") (point))))
    (search-forward "echo '[a](hidden) **b** `c`'")
    (should-not (text-property-not-all (max start (match-beginning 0)) (point) 'invisible nil)))
  (magent-test-shell-press "Allow")
  (magent-test-shell-send "/trust")
  (magent-test-shell-see "grep = \"deny\"")
  (magent-test-shell-press "Trust (")
  (magent-test-shell-see "Trusted until these files change.")
  (magent-test-shell-send "/authority")
  (magent-test-shell-see "once only"))

;;; magent-permissions-test.el ends here
