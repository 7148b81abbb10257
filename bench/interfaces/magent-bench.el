;;; magent-bench.el --- Do one piece of work, and time it -*- lexical-binding: t -*-

;;; Code:

(require 'log-edit)
(require 'magent-action)
(require 'magent-test-driven)
(require 'magent-test-shell)

(defvar magent-bench--job nil)
(defvar magent-bench--pause 0)
(defvar magent-bench--ticked nil)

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

(defun magent-bench--tick ()
  "Note how long Emacs has been too busy to take a key."
  (let ((now (float-time)))
    (setq magent-bench--pause (max magent-bench--pause (- now magent-bench--ticked))
          magent-bench--ticked now)))

(defun magent-bench--approve ()
  "Allow what is being asked, in the chat or in a buffer of its own."
  (when-let* ((question (get-buffer "*Magent approval*")))
    (with-current-buffer question (magent-action-approval-allow)))
  (when (eq (agent-shell-status) 'blocked)
    (magent-test-shell-press
     (if (equal (alist-get 'prompt magent-bench--job) "/doctor") "Send" "Allow"))))

(defun magent-bench--settle ()
  "Let Emacs run until it has drawn the answer to its last request."
  (let ((chat (current-buffer)))
    (while (progn (accept-process-output nil 0.001)
                  (set-buffer chat)
                  (magent-bench--approve)
                  (or magent-connection--pending (magent-connection--behind-p)
                      (not (eq (agent-shell-status) 'ready)))))))

(defun magent-bench--say (text)
  "Send TEXT from the current chat, and wait for the answer."
  (magent-test-shell-send text)
  (magent-bench--settle))

(defun magent-bench--open (session)
  "Make a chat current: a new one, or that of the stored SESSION."
  (switch-to-buffer (magent-agent-shell-start session))
  (magent-test-until (eq (magent-session-state magent-session-current) 'attached))
  (magent-bench--settle))

(defun magent-bench--visible ()
  "Return the echo area's log and the buffers of the windows."
  (cons (messages-buffer) (mapcar #'window-buffer (window-list))))

(defun magent-bench--shows-p (text)
  "Return non-nil if the user can find TEXT on the screen."
  (seq-some (lambda (buffer)
              (with-current-buffer buffer
                (save-excursion (goto-char (point-max)) (search-backward text nil t))))
            (magent-bench--visible)))

(defun magent-bench--shown ()
  "Return the text of the visible buffers."
  (mapconcat (lambda (buffer)
               (with-current-buffer buffer (buffer-substring-no-properties 1 (point-max))))
             (magent-bench--visible)))

(defun magent-bench-run ()
  "Do the job on standard input.  Print its time, what was shown, and the longest pause."
  (let-alist (setq magent-bench--job (magent-json-parse (read-from-minibuffer "")))
    (setq magent-program (list .program))
    (when .ssh
      (magent-test-use-ssh .ssh .root)
      (dired .root))
    (when .visits (find-file .visits))
    (eval (read .lisp) t)
    (cond ((and .session (not .opens)) (magent-bench--open .session))
          ((or .session (not .opens)) (magent-bench--open nil) (magent-bench--say .earlier)))
    (with-current-buffer (messages-buffer) (let ((inhibit-read-only t)) (erase-buffer)))
    (let ((began (setq magent-bench--ticked (float-time))))
      (run-at-time 0 0.002 #'magent-bench--tick)
      (when .opens (magent-bench--open .session))
      (if .command
          (with-current-buffer (if .ssh (dired-noselect .root) (current-buffer))
            (eval (read .command) t))
        (magent-test-shell-send .prompt))
      (magent-bench--settle)
      (while (not (magent-bench--shows-p .shows)) ; an Action's result is shown from a timer
        (magent-bench--settle))
      (magent-bench--tick)
      (let ((took (- (float-time) began)))
        (princ (json-encode (vector (* 1000 took) (magent-bench--shown)
                                    (* 1000 magent-bench--pause))))))))

;;; magent-bench.el ends here
