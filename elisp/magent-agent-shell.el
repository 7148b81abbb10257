;;; magent-agent-shell.el --- Chat in agent-shell -*- lexical-binding: t -*-

;;; Commentary:

;; Gives unmodified agent-shell an ACP client that sends over Magent's
;; connection.  Beyond the documented interface it relies on three keys of
;; acp.el's client: `:process', `:request-handlers' and
;; `:notification-handlers'.  What magent-chat-display.el relies on is optional.

;;; Code:

(require 'cl-lib)
(require 'magent-action-registry)
(require 'magent-chat-approval)
(require 'magent-chat-display)
(require 'magent-gradually)
(require 'magent-session)
(require 'magent-verbatim)
(require 'map)

(declare-function acp-make-client "ext:acp")
(declare-function agent-shell-make-agent-config "ext:agent-shell")
(declare-function agent-shell-start "ext:agent-shell")
(defvar agent-shell-agent-configs)
(defvar agent-shell-cwd-function)
(defvar agent-shell-session-restore-verbosity)
(defvar agent-shell-transcript-file-path-function)
(defvar diff-font-lock-syntax)
(defvar diff-refine)
(defvar shell-maker-prompt-before-killing-buffer)

(defcustom magent-restore-verbosity 40
  "How much of its history a reopened chat shows.
A number stands for that many of the latest messages and calls.  The symbols
are those of `agent-shell-session-restore-verbosity'.  With `full', Emacs
stops for seconds to draw hundreds of turns."
  :type '(choice natnum (const full) (const first-last) (const last) (const minimal))
  :group 'magent)

(defvar-local magent-agent-shell--client nil)

;;;###autoload
(defun magent-start ()
  "Go to this project's Magent chat, opening one if there is none."
  (interactive)
  (if-let* ((session (magent-session-here)))
      (pop-to-buffer (magent-session-buffer session))
    (magent-agent-shell-start)))

;;;###autoload
(defun magent-agent-shell-start (&optional session-id)
  "Open a new Magent chat, resuming SESSION-ID if given.  Return its buffer."
  (interactive)
  (magent-connection-start)             ; the daemon starts while agent-shell loads
  (magent-agent-shell-ensure-config)
  (let* ((config (magent-agent-shell-make-config))
         (directory (or (and magent-session-current
                             (magent-session-directory magent-session-current))
                        (magent-origin-project-root)
                        default-directory))
         (agent-shell-cwd-function (lambda () directory)))
    (agent-shell-start :config config :session-id session-id)))

;;;###autoload
(defun magent-abort-session ()
  "End everything that this project's chat runs, background jobs included."
  (interactive)
  (magent-session-abort (magent-session-required)))

;;;###autoload
(defun magent-steer (text)
  "Send TEXT to the running turn, which reads it before its next step."
  (interactive "sTell Magent now: ")
  (let ((session (magent-session-required)))
    (magent-session-request
     session "_session/steering"
     `((sessionId . ,(magent-session-id session)) (prompt . [((type . "text") (text . ,text))]))
     (lambda (result)
       (if (equal (alist-get 'outcome result) "injected")
           (message "Magent will read that before its next step")
         (kill-new text)
         (message "No turn is running.  Your text is in the kill ring"))))))

;;;###autoload
(defun magent-agent-shell-make-config ()
  "Return Magent's agent-shell configuration."
  (magent-agent-shell--require)
  (agent-shell-make-agent-config
   :identifier 'magent
   :mode-line-name "Magent"
   :buffer-name "Magent"
   :shell-prompt "Magent> "
   :shell-prompt-regexp "Magent> "
   :client-maker #'magent-agent-shell--make-client))

;;;###autoload
(defun magent-agent-shell-ensure-config ()
  "Load agent-shell, and offer Magent among its agents."
  (magent-agent-shell--require)
  (when (listp agent-shell-agent-configs)
    (add-to-list 'agent-shell-agent-configs #'magent-agent-shell-make-config)))

(defun magent-agent-shell--require ()
  "Load agent-shell, or say how to get it."
  (unless (or (featurep 'agent-shell) (magent-gradually-require 'agent-shell))
    (user-error "Magent chats in agent-shell.  Install that package from MELPA")))

(defun magent-agent-shell--make-client (buffer)
  "Return the ACP client for the shell BUFFER.  Agent-shell asks several times."
  (with-current-buffer buffer
    (unless (process-live-p (map-elt magent-agent-shell--client :process))
      (magent-agent-shell--set-up))
    magent-agent-shell--client))

(defun magent-agent-shell--set-up ()
  "Give the current shell buffer a session and a client."
  (when-let* ((old magent-session-current))
    (setq default-directory (magent-session-directory old)))
  (let* ((session (magent-session-create (apply-partially #'magent-agent-shell--deliver
                                                          (current-buffer))))
         (directory (magent-session-directory session)))
    (setq-local agent-shell-session-restore-verbosity
                (pcase magent-restore-verbosity (0 'minimal) ((pred natnump) 'full) (other other)))
    ;; The daemon keeps the history.  And with these, a turn sends no remote command.
    (setq-local agent-shell-transcript-file-path-function nil
                shell-maker-prompt-before-killing-buffer nil
                agent-shell-cwd-function (lambda () directory))
    (when (file-remote-p default-directory)
      (setq default-directory (magent-daemon-local-directory))
      ;; Or the header, and project commands, would take that folder for the project.
      (when (magent-session-projectp session)
        (add-hook 'project-find-functions (lambda (_) (cons 'transient directory)) nil t)))
    (magent-chat-display-set-up)
    (add-hook 'kill-buffer-hook (lambda () (magent-session-close session)) nil t)
    (setq magent-agent-shell--client
          (acp-make-client
           :context-buffer (current-buffer)
           :command (expand-file-name invocation-name invocation-directory) ; is never run
           :request-sender (apply-partially #'magent-agent-shell--request session)
           :notification-sender (apply-partially #'magent-agent-shell--notify session)
           :response-sender #'magent-agent-shell--respond))
    ;; Without a live process, acp.el would start the command.
    (map-put! magent-agent-shell--client :process
              (make-pipe-process :name "magent-shell" :buffer " *magent-shell*" :noquery t
                                 :sentinel (lambda (&rest _) (magent-session-close session))))))

(defun magent-agent-shell--replay-limit (method _params _directory)
  "Return the origin's field that bounds the history, if METHOD is a load."
  (when (and (equal method "session/load") (cl-typep magent-restore-verbosity '(integer 1 *)))
    `((replay_limit . ,magent-restore-verbosity))))

(defun magent-agent-shell--review-key (method _params _directory)
  "Return the origin's field that says how to review, if METHOD is a prompt."
  (when (equal method "session/prompt")
    `((review_key . ,(substitute-command-keys "\\[magent-review-changes]" t)))))

(defun magent-agent-shell--deliver (buffer message)
  "Hand MESSAGE to agent-shell's handlers in BUFFER."
  (when (buffer-live-p buffer)
    (when (assq 'id message) (magent-chat-approval-prepare message buffer))
    ;; Colouring a patch would run diff for each hunk, to make overlays that agent-shell drops.
    (let (diff-refine diff-font-lock-syntax)
      (dolist (handler (map-elt (buffer-local-value 'magent-agent-shell--client buffer)
                                (if (assq 'id message) :request-handlers :notification-handlers)))
        (magent-chat-display-update buffer message (lambda () (funcall handler message)))))))

(cl-defun magent-agent-shell--request
    (session &key request buffer on-success on-failure &allow-other-keys)
  "Send agent-shell's REQUEST for SESSION.
Call ON-SUCCESS or ON-FAILURE in BUFFER."
  (cl-flet ((in-shell (function &rest arguments)
              (let ((target (or buffer (magent-session-buffer session))))
                (when (and function (buffer-live-p target))
                  (magent-chat-display-following
                   target (lambda () (with-current-buffer target (apply function arguments))))
                  (when (and (equal (map-elt request :method) "session/prompt")
                             (buffer-live-p target))
                    (with-current-buffer target (magent-chat-display-fill-windows)))))))
    (let* ((method (map-elt request :method))
           (succeed (lambda (result)
                      ;; The session picker must not hold up other shells' messages.
                      (if (equal method "session/list")
                          (run-at-time 0 nil (lambda () (in-shell on-success result)))
                        (in-shell on-success result))))
           (fail (lambda (failure)
                   (if (and on-failure (eql 1 (cdr (func-arity on-failure))))
                       (in-shell on-failure failure)
                     (in-shell on-failure failure `((:object (error . ,failure))))))))
      (when (equal method "session/prompt")
        (with-current-buffer (magent-session-buffer session) (magent-chat-display-begin-run)))
      (magent-session-request session method (magent-verbatim-restore (map-elt request :params))
                              succeed fail))))

(cl-defun magent-agent-shell--notify (session &key notification &allow-other-keys)
  "Send agent-shell's NOTIFICATION for SESSION."
  (magent-session-notify session (map-elt notification :method) (map-elt notification :params)))

(cl-defun magent-agent-shell--respond (&key response &allow-other-keys)
  "Send agent-shell's RESPONSE."
  (magent-chat-approval-answered (map-elt response :request-id))
  (magent-connection-respond
   (map-elt response :request-id) (map-elt response :result) (map-elt response :error)))

(add-hook 'magent-origin-functions #'magent-agent-shell--replay-limit)
(add-hook 'magent-origin-functions #'magent-agent-shell--review-key)

(provide 'magent-agent-shell)
;;; magent-agent-shell.el ends here
