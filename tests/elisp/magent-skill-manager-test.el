;;; magent-skill-manager-test.el --- The skill manager's commands -*- lexical-binding: t -*-

;;; Code:

(require 'cl-lib)
(require 'magent-skill-manager)
(require 'magent-test)

(defun magent-test-skill-p (name)
  "Return non-nil if the skill NAME is installed."
  (file-exists-p (expand-file-name (concat "skills/" name) (getenv "MAGENT_HOME"))))

(ert-deftest a-found-skill-is-previewed-installed-and-deleted ()
  (cl-letf (((symbol-function 'y-or-n-p) #'always)
            ((symbol-function 'yes-or-no-p) #'always)
            ((symbol-function 'completing-read) (lambda (&rest _) "tidy")))
    (magent-find-skill "tidy")
    (pop-to-buffer (magent-test-until (get-buffer "*Magent Skill Search*")))
    (should (string-match-p "tidy +12 acme/tools@tidy" (buffer-string)))
    (call-interactively (key-binding (kbd "RET")))
    (with-current-buffer (magent-test-until (get-buffer "*Magent Skill Preview*"))
      (should (string-match-p "c0ffee\\(.\\|\n\\)*Do it well" (buffer-string))))
    (should-not (magent-test-skill-p "tidy"))
    (call-interactively (key-binding "i"))
    (magent-test-until (magent-test-skill-p "tidy"))
    (magent-delete-skill)
    (magent-test-until (not (magent-test-skill-p "tidy")))))

(ert-deftest a-skill-that-changes-after-its-preview-is-not-installed ()
  (cl-letf (((symbol-function 'completing-read) (lambda (&rest _) "lint"))
            ((symbol-function 'y-or-n-p)
             (lambda (_prompt) (write-region "Unseen" nil "kit/lint/SKILL.md" t) t)))
    (magent-install-skill "kit")
    (magent-test-until (with-current-buffer (messages-buffer)
                         (string-search "changed after its preview" (buffer-string))))
    (should-not (magent-test-skill-p "lint"))))

;;; magent-skill-manager-test.el ends here
