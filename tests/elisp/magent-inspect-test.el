;;; magent-inspect-test.el --- Scenes for the Emacs tools -*- lexical-binding: t -*-

;;; Code:

(require 'magent-test)
(require 'compile)
(require 'flymake)

(defun magent-test-visit (file)
  "Work in FILE's buffer."
  (switch-to-buffer (find-file-noselect file)))

(defun magent-test-scene (name mode text)
  "Make a buffer NAME in MODE that holds TEXT."
  (with-current-buffer (get-buffer-create name)
    (insert text)
    (funcall mode)
    (current-buffer)))

(defun magent-test-go (&optional session)
  "Move to the chat of SESSION, as a user would, and let the script play."
  (let ((session (or session (magent-test-session))))
    (switch-to-buffer (magent-session-buffer session))
    (should (equal (magent-test-prompt session "Go.") "end_turn"))))

(defun magent-test-code ()
  "Work in calc.el, with its second line selected."
  (magent-test-visit "calc.el")
  (transient-mark-mode)
  (forward-line)
  (push-mark (point) t t)
  (forward-line))

(ert-deftest just-a-chat ()
  (magent-test-go))

(ert-deftest in-code ()
  (magent-test-code)
  (magent-test-go))

(ert-deftest facts ()
  (magent-test-code)
  (defvar my-password "hunter2-value" "The password.")
  (local-set-key (kbd "C-c t") #'forward-word)
  (local-set-key (kbd "C-c k") "hunter2-macro")
  (add-hook 'before-save-hook #'delete-trailing-whitespace nil t)
  (add-hook 'before-save-hook (let ((word "hunter2-closure")) (lambda () word)) nil t)
  (magent-test-go))

(ert-deftest loaded-code ()
  (load-file "calc.el")
  (load-file "other.el")
  (magent-test-code)
  (magent-test-go)
  (should-not (get-buffer "other.el")))

(ert-deftest a-long-build ()
  (magent-test-scene "*compilation*" #'compilation-mode
                     (mapconcat (lambda (n) (format "step %d\n" n)) (number-sequence 1 5000)))
  (magent-test-go))

(ert-deftest secrets-everywhere ()
  (with-current-buffer (find-file-noselect ".env")
    (make-indirect-buffer (current-buffer) "view" t)
    (occur "DATABASE"))
  (find-file-noselect "link.txt")
  (find-file-noselect "other.env")
  (find-file-noselect ".authinfo")
  (with-current-buffer (magent-test-scene "notes" #'text-mode "hunter2-decrypted")
    (setq buffer-file-name (expand-file-name "notes.gpg")))
  (magent-test-scene "*diff*" #'diff-mode "+++ b/.env\n+DATABASE=hunter2-env\n")
  (define-derived-mode my-status-mode special-mode "Status")
  (put 'my-status-mode 'derived-mode-parent 'magit-mode)
  (magent-test-scene "status" #'my-status-mode "+DATABASE=hunter2-env\n")
  (magent-test-scene " *hidden*" #'text-mode "hunter2-hidden")
  (with-current-buffer (window-buffer (minibuffer-window)) (insert "hunter2-typed"))
  (magent-test-scene "*compilation*" #'compilation-mode
                     "connecting to hunter2-env\nclosed.env:1:X=hunter2-closed
API_TOKEN=hunter2-label\nsent secret-test-key\nmain.c:3: unexpected token\n")
  (magent-test-scene "pasted" #'text-mode "copied hunter2-env here")
  (message "Logged in with hunter2-auth and hunter2-decrypted")
  (dired-noselect default-directory)
  (magent-test-code)
  (magent-test-go)
  (should (= (magent-test-questions) 1)))

(ert-deftest refusing-to-share ()
  (let ((magent-test-choice "reject_once"))
    (magent-test-scene "*mail*" #'text-mode "Dear hunter2")
    (find-file-noselect "../outside.el")
    (magent-test-go)
    (should (= (magent-test-questions) 2))))

(ert-deftest flymake-in-a-hidden-buffer ()
  (setq-default trusted-content :all)
  (with-current-buffer (find-file-noselect "calc.el")
    (remove-hook 'flymake-diagnostic-functions #'elisp-flymake-checkdoc t)
    (flymake-mode))
  (magent-test-go))

(ert-deftest a-checker-that-never-answers ()
  (with-current-buffer (find-file-noselect "calc.el")
    (setq-local flymake-diagnostic-functions (list #'ignore))
    (flymake-mode))
  (magent-test-go))

(ert-deftest flycheck ()
  (require 'flycheck)
  (with-current-buffer (find-file-noselect "calc.el")
    (setq-local flycheck-disabled-checkers '(emacs-lisp-checkdoc))
    (flycheck-mode))
  (magent-test-go))

(ert-deftest eglot ()
  (require 'eglot)
  (magent-test-visit "main.py")
  (let ((eglot-sync-connect t))
    (eglot '(python-mode) (project-current) 'eglot-lsp-server '("pylsp") "python"))
  (find-file-noselect "lib.py")
  (magent-test-go))

(ert-deftest live-evaluation ()
  (magent-test-code)
  (magent-test-go)
  (should (string-prefix-p ";; hi" (with-current-buffer "calc.el" (buffer-string))))
  (should (= (magent-test-questions) 5)))

(ert-deftest frozen-before-the-request ()
  (let ((session (magent-test-session)))
    ;; Reads nothing from the socket after approving, until the daemon has given up.
    (setf (magent-session-deliver session)
          (lambda (message)
            (magent-test--deliver message)
            (when (assq 'id message)
              (while (not (file-exists-p "thaw"))))))
    (magent-test-go session)
    (should-not (boundp 'ran))))

(ert-deftest providers-and-environment ()
  (let ((magent-context-provider-functions
         (list (lambda (prompt context root)
                 (format "Provided for %s in %s, %s, of %s" prompt (buffer-name)
                         (plist-get context :major-mode) root))
               (lambda (&rest _) (error "Broken"))
               (lambda (&rest _) 42)
               (lambda (&rest _) "Provided last")))
        (session (magent-test-session)))
    (magent-test-code)
    (setq-local process-environment (cons "FROM_ENVRC=ours" process-environment))
    (magent-test-go session)
    (magent-test-visit "../elsewhere.txt")
    (setq-local process-environment (cons "FROM_ENVRC=theirs" process-environment))
    (magent-test-go session)))

;;; magent-inspect-test.el ends here
