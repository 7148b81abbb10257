;;; magent-chat.el --- Send prompts from any buffer -*- lexical-binding: t -*-

;;; Commentary:

;; Thin ways into the project's agent-shell chat, which they open if need be.

;;; Code:

(require 'cl-lib)
(require 'comint)
(require 'magent-agent-shell)
(require 'magent-chat-subject)
(require 'magent-context)
(require 'thingatpt)

(declare-function agent-shell-insert "ext:agent-shell")
(declare-function agent-shell-interrupt "ext:agent-shell")
(declare-function agent-shell-prompt-queue "ext:agent-shell-prompt-queue")
(declare-function agent-shell-status "ext:agent-shell")

(defvar magent-chat-history nil "Prompts that were read in the minibuffer.")

(defun magent-chat--existing ()
  "Return the buffer of this project's chat, or nil."
  (when-let* ((session (magent-session-here)))
    (magent-session-buffer session)))

(defun magent-chat--buffer ()
  "Return the buffer of this project's chat, opening one out of sight if need be."
  (or (magent-chat--existing) (magent-chat-open-unseen)))

(defun magent-chat-open-unseen (&optional session-id)
  "Open a chat out of sight, resuming SESSION-ID if given.  Return its buffer."
  (save-current-buffer (save-window-excursion (magent-agent-shell-start session-id))))

(defun magent-chat-of (session-id)
  "Return the chat of SESSION-ID, opening it out of sight if it is closed."
  (if-let* ((session (magent-session-find session-id)))
      (magent-session-buffer session)
    (magent-chat-open-unseen session-id)))

(defun magent-chat--read (prompt &optional default)
  "Read a prompt in the minibuffer with PROMPT and DEFAULT."
  (read-string (format-prompt "%s" default prompt) nil 'magent-chat-history default t))

;;;###autoload
(defun magent-agent-shell-processing-p ()
  "Return non-nil if this project's chat is in the middle of a turn."
  (when-let* ((chat (magent-chat--existing)))
    (not (eq (agent-shell-status :shell-buffer chat) 'ready))))

;;;###autoload
(cl-defun magent-agent-shell-send-prompt (prompt &key no-focus skills)
  "Send PROMPT to this project's chat, from the current buffer.
With NO-FOCUS, do not show the chat.  SKILLS names skills for this prompt.
If a turn is running, PROMPT joins agent-shell's queue.  Return the chat."
  (interactive (list (magent-chat--read "Ask Magent")))
  (when (string-blank-p prompt)
    (user-error "The prompt is empty"))
  (let ((origin (magent-context-buffer))
        (busy (magent-agent-shell-processing-p))
        (chat (magent-chat--buffer)))
    (when (and busy skills)
      (user-error "Magent is busy, and a queued prompt cannot carry skills"))
    (with-current-buffer chat
      (if busy
          (agent-shell-prompt-queue prompt)
        (setq magent-context-next-buffer origin
              magent-context-next-skills
              (seq-union magent-context-next-skills (mapcar (apply-partially #'format "%s") skills)))
        (magent-chat--set-draft-aside)
        (agent-shell-insert :text prompt :submit t :no-focus t :shell-buffer chat)
        (magent-chat-display-go-to-end)))
    (unless no-focus (pop-to-buffer chat))
    chat))

(defun magent-chat--set-draft-aside ()
  "Kill what is typed at the chat's prompt, which would otherwise be sent too."
  (when-let* ((process (get-buffer-process (current-buffer)))
              (start (process-mark process))
              ((not (string-blank-p (buffer-substring-no-properties start (point-max))))))
    (kill-new (delete-and-extract-region start (point-max)))
    (message "What you had typed in the chat is in the kill ring")))

;;;###autoload
(defun magent-agent-shell-prompt-region (begin end &optional question)
  "Send the text from BEGIN to END to this project's chat, after QUESTION."
  (interactive (if (use-region-p)
                   (list (region-beginning) (region-end)
                         (magent-chat--read "Ask about the region" "Explain this."))
                 (user-error "No region is active")))
  (magent-agent-shell-send-prompt
   (format "%sFrom %s:\n%s"
           (if question (concat question "\n\n") "")
           (apply #'magent-chat-subject-place
                  (magent-context-region-lines (min begin end) (max begin end)))
           (magent-chat-subject-fenced (buffer-substring-no-properties begin end)))))

;;;###autoload
(defun magent-agent-shell-ask-at-point ()
  "Ask this project's chat to explain the symbol at point."
  (interactive)
  (magent-agent-shell-send-prompt
   (format "Explain `%s` (%s)."
           (or (thing-at-point 'symbol t) (user-error "No symbol is at point"))
           (apply #'magent-chat-subject-place (magent-context-region-lines (point) (point))))))

;;;###autoload
(defun magent-dwim ()
  "Ask Magent about the region, or else about what point is on, or anything.
Point can be on a checker's problem, an error in a compilation, or a hunk in a
diff or in Magit.  That goes with your words.  With nothing to ask about, an
empty question only shows the chat."
  (interactive)
  (if (use-region-p)
      (call-interactively #'magent-agent-shell-prompt-region)
    (let* ((subject (magent-chat-subject-at-point))
           (request (magent-chat--read
                     (if subject (concat "Ask about " (plist-get subject :name)) "Ask Magent")
                     (plist-get subject :request))))
      (cond (subject (magent-agent-shell-send-prompt (magent-chat-subject-prompt subject request)))
            ((string-blank-p request) (magent-start))
            (t (magent-agent-shell-send-prompt request))))))

;;;###autoload
(defun magent-agent-shell-interrupt (&optional force)
  "Interrupt this project's chat.  With FORCE, do not ask first."
  (interactive "P")
  (with-current-buffer (or (magent-chat--existing) (user-error "No Magent chat is open here"))
    (agent-shell-interrupt force)))

(defun magent-chat--slash-names ()
  "Return all that can follow a slash in this project.  Skills start with a $."
  (let ((session (buffer-local-value 'magent-session-current (magent-chat--buffer))))
    (with-timeout (30 (user-error "The chat is not ready yet"))
      (while (not (magent-session-commands session))
        (accept-process-output nil 0.01)))
    (mapcar (lambda (command) (alist-get 'name command)) (magent-session-commands session))))

(defun magent-chat--choose-command ()
  "Read the name of a slash command."
  (completing-read "Magent command: " (magent-chat--slash-names) nil t))

(defun magent-chat--choose-skill ()
  "Read the name of a skill."
  (completing-read "Skill for the next prompt: "
                   (seq-keep (lambda (name) (and (string-prefix-p "$" name) (substring name 1)))
                             (magent-chat--slash-names))
                   nil t))

;;;###autoload
(defun magent-agent-shell-run-command (&optional name argument)
  "Run the slash command NAME with ARGUMENT in this project's chat.
Without NAME, ask for both."
  (interactive)
  (unless name
    (setq name (magent-chat--choose-command)
          argument (magent-chat--read (format "/%s" name))))
  (magent-agent-shell-send-prompt
   (string-trim (format "/%s %s" (string-remove-prefix "/" (format "%s" name)) (or argument "")))))

;;;###autoload
(defun magent-agent-shell-run-init-command (&optional extra)
  "Run /init in this project's chat, with the instruction EXTRA.
With a prefix argument, ask for that."
  (interactive (list (and current-prefix-arg (magent-chat--read "/init"))))
  (magent-agent-shell-run-command "init" extra))

;;;###autoload
(defun magent-agent-shell-toggle-skill-for-next-request (&optional name)
  "Add the skill NAME to the next prompt of this project's chat, or take it off."
  (interactive)
  (let ((name (if name (format "%s" name) (magent-chat--choose-skill))))
    (with-current-buffer (magent-chat--buffer)
      (setq magent-context-next-skills (if (member name magent-context-next-skills)
                                           (remove name magent-context-next-skills)
                                         (append magent-context-next-skills (list name))))
      (message "Skills for the next prompt: %s"
               (string-join (or magent-context-next-skills '("none")) ", ")))))

;;;###autoload
(defun magent-agent-shell-clear-skills-for-next-request ()
  "Take every chosen skill off the next prompt of this project's chat."
  (interactive)
  (when-let* ((chat (magent-chat--existing)))
    (with-current-buffer chat (setq magent-context-next-skills nil)))
  (message "Skills for the next prompt: none"))

(provide 'magent-chat)
;;; magent-chat.el ends here
