;;; magent-action-test.el --- Registering, finding and running Actions -*- lexical-binding: t -*-

;;; Code:

(require 'magent-test-action)

(defun saying (text)
  "Return a Workflow that returns TEXT."
  (magent-test-workflow text))

(defun described (name &optional scope exposure)
  "Return the description of the effective NAME in SCOPE with EXPOSURE."
  (when-let* ((spec (magent-action-get name scope exposure)))
    (magent-action-spec-description spec)))

(defun pick (choice)
  "Give `magent-action' CHOICE.  Return the annotated names that it offered."
  (let* (offered
         (completing-read-function
          (lambda (_prompt table &rest _)
            (setq offered (mapcar (lambda (name)
                                    (concat name (funcall (plist-get completion-extra-properties
                                                                     :annotation-function)
                                                          name)))
                                  (all-completions "" table)))
            (or choice (throw 'picked nil)))))
    (catch 'picked (magent-action))
    offered))

;;;; The registry

(ert-deftest a-registration-is-checked ()
  (dolist (keys '((:session-policy nil) (:session-policy other) (:exposure nil) (:exposure (menu))
                  (:modes (and)) (:modes (or (major a) (eval (kill-emacs)))) (:modes (major))
                  (:modes (minor "a")) (:modes org-mode) (:requires ("org")) (:description 1)
                  (:source-layer core) (:source-layer project)))
    (should-error (apply #'magent-test-register "a" (saying "") keys)))
  (should-error (magent-test-register "a" nil))
  (should-error (magent-test-register "two words" (saying "")))
  (should-error (magent-test-register "a" (saying "") :requires-project t))
  (should-not (magent-action-get "a"))
  (magent-action-register "a" :workflow (saying "") :session-policy 'current)
  (should (equal (magent-action-spec-exposure (magent-action-get "a")) '(slash)))
  (should-error (magent-action-run "a") :type 'user-error))

(ert-deftest a-slot-holds-one-definition ()
  (let* ((lower (magent-test-register "a" (saying "") :description "package"))
         (old (magent-test-register "a" (saying "") :description "old" :source-layer 'user))
         (new (magent-test-register "a" (saying "") :description "new" :source-layer 'user)))
    (should-not (magent-action-unregister old))
    (should (eq (magent-action-get "a") new))
    (should (magent-action-unregister new))
    (should (eq (magent-action-get "a") lower))
    (should (magent-action-remove-source 'package))
    (should-not (magent-action-get "a"))))

(ert-deftest layers-and-scopes-decide-what-a-name-means ()
  (make-symbolic-link default-directory "../link")
  (make-directory "../other/.git" t)
  (let ((other (expand-file-name "../other/")))
    (magent-test-register "review" (saying "here") :description "here"
                          :source-layer 'project :source-scope "../link/")
    (magent-test-register "review" (saying "there") :description "there"
                          :source-layer 'project :source-scope other)
    (magent-test-register "review" (saying "user") :description "user" :source-layer 'user)
    (magent-test-register "help" (saying "mine") :description "mine" :source-layer 'user)
    (should (equal (list (described "review") (described "review" other) (described "review" 'global))
                   '("here" "there" "user")))
    (should (eq (magent-action-spec-source-layer (magent-action-get "help")) 'core))
    (should (equal (magent-action-parse " /review a\nb " other)
                   (cons (magent-action-get "review" other) "a\nb")))
    (should-not (or (magent-action-parse "/absent") (magent-action-parse "review")))
    (let ((here (magent-test-session))
          (there (let ((default-directory other)) (magent-test-session))))
      (pcase-dolist (`(,chat . ,text) `((,here . "here") (,there . "there")))
        (magent-test-prompt chat "/review")
        (should (string-prefix-p text (magent-test-said chat)))
        (should (equal (cdr (assoc "review" (magent-test-menu chat))) text))))))

(ert-deftest registrations-return-after-a-restart ()
  (magent-test-register "a" (saying "Still here"))
  (let ((chat (magent-test-session)))
    (magent-test-stop-daemon)
    (magent-test-prompt chat "/a")
    (should (string-prefix-p "Still here" (magent-test-said chat)))))

(ert-deftest changes-reach-an-open-chat ()
  (let ((chat (magent-test-session)))
    (magent-test-until (assoc "commit-message" (magent-test-menu chat)))
    (magent-test-register "late" (saying ""))
    (magent-test-register "unlisted" (saying "") :exposure '(interactive))
    (setopt magent-action-enabled-builtins nil)
    (magent-test-until (not (assoc "commit-message" (magent-test-menu chat))))
    (should (equal (seq-filter (lambda (name) (assoc name (magent-test-menu chat)))
                               '("late" "unlisted" "doctor" "review"))
                   '("late" "review")))))

;;;; M-x

(defvar-local some-minor-mode nil)

(ert-deftest modes-limit-interactive-use-only ()
  (magent-test-register "a" (saying "Ran") :description "Does a"
                        :modes '(or (major text-mode) (and (major prog-mode) (minor some-minor-mode))))
  (cl-flet ((offered-p () (seq-find (lambda (line) (string-match-p "\\`a +Does a" line)) (pick nil))))
    (with-temp-buffer
      (emacs-lisp-mode)
      (should-not (offered-p))
      (should-error (magent-action-run "a") :type 'user-error)
      (should-not (magent-test-sessions))
      (let ((chat (magent-test-session)))
        (magent-test-prompt chat "/a")
        (should (string-prefix-p "Ran" (magent-test-said chat))))
      (setq some-minor-mode t)
      (should (offered-p))
      (outline-mode)
      (should (offered-p))
      (magent-test-register "a" (saying "") :modes '(minor unbound-mode)
                            :source-layer 'project :source-scope default-directory)
      (should-not (offered-p))
      (should-not (seq-find (lambda (line) (string-match-p "\\`\\(review\\|authority\\)" line))
                            (pick nil))))))

(ert-deftest a-missing-feature-fails-before-a-session-exists ()
  (magent-test-register "a" (saying "") :requires '(ring no-such-feature))
  (should (string-search "no-such-feature" (cadr (magent-test-ending (magent-test-start "a")))))
  (should (string-search "no-such-feature" (magent-test-prompt (magent-test-session) "/a")))
  (should (featurep 'ring))
  (should-not (magent-test-sessions)))

(ert-deftest the-current-policy-uses-the-open-chat ()
  (magent-test-register "a" (magent-test-workflow (magent-workflow-answer "Say" "Again"))
                        :session-policy 'current)
  (let ((chat (magent-test-session)))
    (magent-test-prompt chat "Earlier")
    (magent-test-stop-daemon)
    (should (equal (magent-test-ending (magent-test-start "a")) '(completed "Done.")))
    (magent-action-invoke "a" chat :on-complete (lambda (status _) (magent-test-note status)))
    (should (equal (magent-test-until magent-test-trail) '(completed)))
    (should (equal (magent-test-said chat) "Done.Done.Done."))))

(ert-deftest an-approval-with-no-shell-is-asked-in-emacs ()
  (magent-test-register "a" (magent-test-workflow
                             (magent-workflow-answer "Do" "Go" :tools '(bash write_file))))
  (let ((invocation (magent-test-start "a")))
    (pcase-dolist (`(,shown ,key) '(("touch allowed # the very end" "y") ("+last line" "n")
                                    ("touch killed" nil)))
      (with-current-buffer (magent-test-until (get-buffer "*Magent approval*"))
        (should (string-search shown (buffer-string)))
        (should-not (eq (current-buffer) (window-buffer)))
        (if key (call-interactively (key-binding key)) (kill-buffer))))
    (magent-test-until (get-buffer "*Magent approval*"))
    (magent-action-cancel invocation)
    (magent-test-until (not (get-buffer "*Magent approval*")))
    (should (equal (directory-files "." nil "\\`[^.]") '("allowed")))))

(defun visible-text ()
  "Return the text of this buffer that is not folded away."
  (apply #'string (cl-loop for at from (point-min) below (point-max)
                           unless (invisible-p at) collect (char-after at))))

(ert-deftest the-list-and-the-viewer-follow-a-running-action ()
  (magent-test-register
   "a" (magent-test-workflow
        (magent-workflow-process "First" '("sh" "-c" "until [ -e go ]; do sleep 0.01; done"))
        (magent-workflow-process "Second" '("sleep" "600")))
   :title "A title")
  (magent-action-list-sessions)
  (let ((list (current-buffer)))
    (magent-test-start "a")
    (magent-test-until (string-match-p "running +a +A title" (buffer-string)))
    (goto-char (point-min))
    (call-interactively (key-binding "\r"))
    (magent-test-until (string-search "First (in-progress)" (buffer-string)))
    (should-not (string-search "First" (visible-text)))
    (search-backward "* Activity" nil t)
    (search-forward "Activity")
    (call-interactively (key-binding "\t"))
    (magent-test-write "go" "")
    (magent-test-until (string-match-p "First (completed)\n\\*\\* Second" (visible-text)))
    (call-interactively (key-binding [backtab]))
    (should (string-search "argv: sleep 600" (visible-text)))
    (call-interactively (key-binding "k"))
    (magent-test-until (string-search "Status: cancelled" (buffer-string)))
    (magent-test-until (with-current-buffer list (string-search "cancelled" (buffer-string))))))

(ert-deftest a-commit-message-is-drafted-in-the-commit-buffer ()
  (defvar git-commit-mode)
  (with-current-buffer (get-buffer-create "COMMIT_EDITMSG")
    (setq default-directory (expand-file-name ".git/"))
    (insert "\n# Changes to be committed\n")
    (should-error (magent-action-run "commit-message") :type 'user-error)
    (require 'log-edit)
    (setq major-mode 'log-edit-mode)
    (should (eq (car (magent-test-ending (magent-test-start "commit-message"))) 'completed))
    (should (equal (buffer-string) "Add a greeting\n\n# Changes to be committed\n"))
    (setq buffer-read-only t)
    (magent-test-ending (magent-test-start "commit-message"))
    (should (equal (car kill-ring) "Add a greeting"))))

;;;; Buffers

(defun buffer-with (name text &optional mode directory)
  "Return a new buffer NAME with TEXT, in MODE and DIRECTORY."
  (with-current-buffer (get-buffer-create name)
    (funcall (or mode #'fundamental-mode))
    (when directory (setq default-directory directory))
    (insert text)
    (current-buffer)))

(defun taken (&rest entries)
  "Return the texts of the snapshots for ENTRIES in this project."
  (mapcar (lambda (snapshot) (alist-get 'text snapshot))
          (magent-action-buffers-snapshots entries (magent-action-registry-scope "."))))

(defun chosen (&rest entries)
  "Return the names of the buffers that ENTRIES select."
  (mapcar (lambda (text) (substring (car (string-lines text)) 8)) (apply #'taken entries)))

(defun short-name-p (buffer)
  "Return non-nil if BUFFER's name is short."
  (length< (buffer-name buffer) 4))

(ert-deftest buffer-patterns-select-in-order ()
  (buffer-with "one" "" #'text-mode)
  (buffer-with "two" "" #'text-mode)
  (buffer-with "kin" "" #'outline-mode)
  (buffer-with "far" "" #'text-mode (concat (directory-file-name default-directory) "-other/"))
  (should (equal (chosen "two" (get-buffer "far") 'text-mode) '("two" "far" "one")))
  (should (equal (chosen '(text-mode :project-only-p nil)) '("one" "two" "far")))
  (should (equal (chosen '("\\`\\(two\\|far\\)" :regexp t)) '("two")))
  (should (equal (chosen '(short-name-p :predicate t)) '("one" "two" "kin")))
  (should (equal (chosen (lambda (buffer) (equal (buffer-name buffer) "kin"))) '("kin")))
  (should (equal (chosen '(lambda (buffer) (equal (buffer-name buffer) "kin"))) '("kin")))
  (should (= (length (magent-action-buffers-snapshots '(text-mode) nil)) 3))
  (should-not (chosen '("absent" :required-p nil) '("far" :project-only-p t :required-p nil)))
  (should (string-search "optional pattern \"absent\"" (with-current-buffer "*Messages*" (buffer-string))))
  (dolist (entry (list "absent" 'org-mode 'short-name-p '("o" :unknown t) 42
                       (with-temp-buffer (current-buffer))))
    (should-error (chosen "one" entry))))

(ert-deftest a-snapshot-respects-region-narrowing-and-budget ()
  (with-current-buffer (buffer-with "a" (propertize "0123456789" 'face 'bold))
    (narrow-to-region 3 9)
    (goto-char 5)
    (should (equal-including-properties
             (taken "a")
             (list (concat "buffer: a\nmode: fundamental-mode\nfile: none\nmodified: true\npoint: 5\n"
                           "selected: 3-9\nretained: 3-9\nnarrowed: true\n\n234567"))))
    (let ((transient-mark-mode t))
      (push-mark 7 t t)
      (should (string-suffix-p "\n\n45" (car (taken "a")))))
    (with-current-buffer (buffer-with "b" "abcdefghijkl") (goto-char 7))
    (buffer-with "c" "left out")
    (pcase-let* ((magent-action-buffer-context-max-chars 10)
                 (`(,a ,b ,c) (taken "a" "b" "c")))
      (should (string-suffix-p "\n\n234567" a))
      (should (string-suffix-p "\n[truncated: 4 characters]\nefgh\n[truncated: 4 characters]" b))
      (should (string-match-p "\\[truncated: 8 characters]" c)))))

(ert-deftest a-snapshot-is-history ()
  (buffer-with "notes" "as it was")
  (magent-test-register "a" (magent-test-workflow
                             (magent-workflow-answer "Say" "The prompt" :buffers '("notes")))
                        :session-policy 'current)
  (let ((chat (magent-test-session)))
    (magent-test-request chat "session/prompt"
                         `((sessionId . ,(magent-session-id chat))
                           (prompt . [((type . "resource") (resource (uri . "a:b") (text . "attached")))
                                      ((type . "text") (text . "/a"))])))
    (buffer-with "notes" " and as it became")
    (magent-test-stop-daemon)
    (magent-test-prompt chat "Next")))

;;;; Project files

(defmacro answering (answer &rest body)
  "Run BODY, typing ANSWER at its one question."
  (declare (indent 1))
  `(let ((asked 0))
     (cl-letf (((symbol-function 'yes-or-no-p) (lambda (_) (cl-incf asked) ,answer)))
       ,@body)
     (should (= asked 1))))

(defun action-file (file name text &optional more)
  "Write the Action FILE, which registers NAME to say TEXT, with MORE keys."
  (magent-test-write
   (concat ".magent/actions/" file)
   (format "(magent-test-note %S) (magent-define-workflow shared-name (_) %S)
(magent-action-register %S :workflow #'shared-name :session-policy 'isolated
  :exposure '(slash interactive) %s)" file text name (or more ""))))

(defun result-of (name)
  "Run the Action NAME, and return its text."
  (cadr (magent-test-ending (magent-test-start name))))

(ert-deftest project-files-run-only-as-approved ()
  (dolist (file '("b.el" "a.el" ".hidden.el" "deep/c.el" "d.md")) (action-file file "mine" file))
  (let ((chat (magent-test-session)))
    (magent-test-prompt chat "/mine")
    (pick nil)
    (answering nil (pick "manage: reload-project"))
    (should-not magent-test-trail)
    (answering t (magent-action-trust-project))
    (should (equal (seq-uniq magent-test-trail) '("a.el" "b.el")))
    (magent-test-until (assoc "mine" (magent-test-menu chat)))
    (setq magent-test-trail nil)
    (magent-test-stop-daemon)
    (should (equal (result-of "mine") "b.el"))
    (should-not (or magent-test-trail (magent-action-get "mine" 'global)))
    (magent-action-reload-project)
    (should (equal magent-test-trail '("a.el" "b.el")))
    (dolist (change (list (lambda () (action-file "b.el" "mine" "changed"))
                          (lambda () (action-file "e.el" "mine" "added"))
                          (lambda () (delete-file ".magent/actions/a.el"))))
      (setq magent-test-trail nil)
      (funcall change)
      (magent-test-prompt chat "/mine")
      (should-not (or magent-test-trail (magent-action-get "mine")))
      (answering t (pick "manage: reload-project"))
      (should (magent-action-get "mine")))
    (magent-action-forget-project-trust)
    (should-not (magent-action-get "mine"))
    (answering t (magent-action-trust-project))
    (delete-directory ".magent" t)
    (should-not (magent-action-get "mine"))))

(ert-deftest a-broken-project-file-registers-nothing-and-harms-no-other ()
  (make-directory "../other/.git" t)
  (let ((other (expand-file-name "../other/")))
    (let ((default-directory other))
      (action-file "a.el" "mine" "there")
      (answering t (magent-action-trust-project)))
    (action-file "a.el" "mine" "here")
    (dolist (keys (list ":source-layer 'user" (format ":source-scope %S" other) "((("))
      (action-file "b.el" "second" "" keys)
      (answering t (should (string-search "actions/b.el"
                                          (cadr (should-error (magent-action-trust-project))))))
      (should-not (or (magent-action-get "mine") (magent-action-get "second" other))))
    (let ((default-directory other))
      (should (equal (result-of "mine") "there")))))

(ert-deftest a-running-invocation-keeps-its-workflow ()
  (magent-test-write ".magent/actions/a.el" "(magent-define-workflow waits (_)
  (magent-workflow-callback \"Wait\" #'magent-test-note) \"old\")
(magent-action-register \"a\" :workflow #'waits :session-policy 'isolated :exposure '(interactive))")
  (answering t (magent-action-trust-project))
  (let ((invocation (magent-test-start "a"))
        (done (car (magent-test-until magent-test-trail))))
    (magent-action-forget-project-trust)
    (funcall done 'completed nil)
    (should (equal (magent-test-ending invocation) '(completed "old")))))

;;;; The manual's examples, which the Python twin takes from the manual

(ert-deftest the-project-check-example-runs ()
  (answering t (pick "manage: reload-project"))
  (should (seq-find (lambda (line) (string-search "Run this project's checks." line))
                    (pick "project-check")))
  (magent-test-until (equal (alist-get 'status (car (magent-test-sessions))) "completed"))
  (should (string-search "All is well" (magent-test-recorded)))
  (let ((chat (magent-test-session)))
    (magent-test-until (assoc "project-check" (magent-test-menu chat)))
    (should (equal (magent-test-prompt chat "/project-check") "end_turn"))
    (should (string-search "All is well" (magent-test-said chat)))))

(ert-deftest the-review-example-runs-in-agent-shell ()
  (require 'magent-test-shell)
  (load (getenv "EXAMPLE") nil t)
  (buffer-with "changes" "+a changed line" #'diff-mode)
  (should-not (magent-action-get "my-review" nil 'interactive))
  (with-current-buffer (magent-test-shell)
    (magent-test-shell-send "/my-review be strict")
    (magent-test-until (string-search "Nothing to fix" (buffer-string)))
    (should (string-search "List staged files" (buffer-string)))))

;;; magent-action-test.el ends here
