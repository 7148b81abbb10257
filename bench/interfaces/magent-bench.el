;;; magent-bench.el --- Do one piece of work, and time it -*- lexical-binding: t -*-

;;; Code:

(require 'magent-action)
(require 'magent-bench-screen)
(require 'magent-test-driven)
(require 'magent-test-shell)

(defvar magent-bench--job nil)

;;;; What M-x does

(defun magent-bench-action (tools)
  "Run an isolated Action that sends the job's prompt, with TOOLS."
  (magent-action-register
   "bench" :session-policy 'isolated :exposure '(interactive)
   :workflow (iter-lambda (_)
               (magent-workflow-answer "Work" (alist-get 'prompt magent-bench--job) :tools tools)))
  (magent-action-run "bench"))

(defun magent-bench-use-gptel (relayed)
  "Use gptel's model.  If RELAYED, its backend is of a type that Magent does not know."
  (load "magent-gptel-test")
  (if relayed (magent-gptel-test-relay) (magent-gptel-test-use #'gptel-make-openai))
  (setq magent-model "gptel/My Backend:other"))

(defun magent-bench-rewrite (instruction)
  "Have all of the visited file rewritten by INSTRUCTION, and accept that."
  (pop-to-buffer (find-file-noselect (alist-get 'visits magent-bench--job)))
  (magent-rewrite (point-min) (point-max) instruction)
  (magent-bench-wait (lambda () (magent-bench--shows-p "is ready")))
  (magent-rewrite-accept))

(defun magent-bench-task (prompt)
  "Hand PROMPT to a background task, and apply its work."
  (magent-task prompt)
  (let (row)
    (magent-bench-wait
     (lambda ()
       (setq row (seq-find (lambda (each) (equal (alist-get 'kind each) "task"))
                           (magent-board-rows "unread")))))
    (magent-task-conclude "apply" row)))

(defun magent-bench-trust ()
  "Read this project's files, and trust them."
  (minibuffer-with-setup-hook
      (lambda ()
        (redisplay t)
        (setq unread-command-events (listify-key-sequence "yes\r")))
    (magent-trust-project)))

;;;; The user's part

(defun magent-bench--answer ()
  "Agree to what is being asked, in the chat or in a buffer of its own."
  (when (and (not (alist-get 'may_ask magent-bench--job))
             (or (get-buffer "*Magent approval*") (eq (agent-shell-status) 'blocked)))
    (error "This should have run unasked"))
  (when-let* ((approval (get-buffer "*Magent approval*")))
    (with-current-buffer approval (magent-action-approval-allow)))
  (when-let* ((question (get-buffer "*Magent question*")))
    (with-current-buffer question (magent-question-choose 1)))
  (when (eq (agent-shell-status) 'blocked)
    (magent-test-shell-press
     (pcase (alist-get 'prompt magent-bench--job) ("/doctor" "Send") ("/trust" "Trust") (_ "Allow")))))

(defun magent-bench--settle (&optional text)
  "Let Emacs run until it has drawn the answer to its last request, and shows TEXT."
  (let ((chat (magent-session-buffer (car (magent-session-list)))))
    (magent-bench-wait
     (lambda ()
       (set-buffer chat)
       (redisplay t)                    ; a question is drawn before it is answered
       (magent-bench--answer)
       (and (not magent-connection--pending) (not (magent-connection--behind-p))
            (eq (agent-shell-status :shell-buffer chat) 'ready)
            (magent-bench--shows-p (or text "")))))))

(defun magent-bench--say (text)
  "Send TEXT from the current chat, and wait for the answer."
  (magent-test-shell-send text)
  (magent-bench--settle))

(defun magent-bench--open (session)
  "Make a chat current: a new one, or that of the stored SESSION."
  (switch-to-buffer (magent-agent-shell-start session))
  (let ((session magent-session-current))
    (magent-bench-wait (lambda () (eq (magent-session-state session) 'attached))))
  (magent-bench--settle))

(defun magent-bench--shows-p (text)
  "Return non-nil if the user can find TEXT on the screen."
  (seq-some (lambda (buffer)
              (with-current-buffer buffer
                (save-excursion (goto-char (point-max)) (search-backward text nil t))))
            (magent-bench-visible)))

(defun magent-bench--prepare ()
  "Do what comes before the timed work."
  (let-alist magent-bench--job
    (when .ssh
      (magent-test-use-ssh .ssh .root)
      (dired .root))
    (when .visits (find-file .visits))
    (eval (read .lisp) t)
    (cond ((and .session (not .opens)) (magent-bench--open .session))
          ((or .session (not .opens))
           (magent-bench--open nil)
           (mapc #'magent-bench--say .earlier)))
    (when .meanwhile
      (magent-test-shell-send .meanwhile)
      (magent-bench-wait (lambda () (magent-bench--shows-p "Still here"))))
    (with-current-buffer (messages-buffer) (let ((inhibit-read-only t)) (erase-buffer)))))

(defun magent-bench--work ()
  "Make the job's request, and wait for its result."
  (let-alist magent-bench--job
    (when .opens (magent-bench--open .session))
    (if .command
        (with-current-buffer (if .ssh (dired-noselect .root) (current-buffer))
          (eval (read .command) t))
      (magent-test-shell-send .prompt))
    (magent-bench--settle .shows)))

(defun magent-bench-run (file)
  "Do the job in FILE.  Return what was shown, and its times."
  (setq magent-bench--job
        (with-temp-buffer
          (insert-file-contents file)
          (magent-json-parse (buffer-string))))
  (magent-bench--prepare)
  (let ((times (magent-bench-time #'magent-bench--work)))
    (vconcat (list (magent-bench-shown)) times)))

;;; magent-bench.el ends here
