;;; magent-context.el --- The buffer that a prompt comes from -*- lexical-binding: t -*-

;;; Commentary:

;; A prompt is typed in a chat, but is about the buffer that the user came
;; from.  Only facts about that buffer go with it, never its text.

;;; Code:

(require 'magent-json)
(require 'seq)
(require 'subr-x)

(defcustom magent-context-provider-functions nil
  "Functions that may each add a block to the system message of a request.
Each is called, in order and in the origin buffer, with the prompt's text,
the request context and the project root or nil.  The context is a plist of
`:origin-buffer', `:buffer-name', `:file-path', `:major-mode', `:directory'
and `:session-id'.  A function returns a string, or nil to add nothing.
The model trusts that string.  A failure is logged and ignored."
  :type 'hook
  :group 'magent)

(defconst magent-context--passing-modes
  '(agent-shell-mode agent-shell-viewport-edit-mode agent-shell-viewport-view-mode
                     agent-shell-diff-mode completion-list-mode)
  "Modes of buffers that the user only passes through on the way to a prompt.")

(defvar-local magent-context-next-buffer nil
  "In a chat, the origin buffer of its next prompt, if a command chose one.")

(defvar-local magent-context-next-skills nil
  "In a chat, the names of the skills for its next prompt.")

(defun magent-context-buffer ()
  "Return the buffer that the user is working in, or came to a chat from."
  (seq-find #'magent-context--workplace-p (magent-context--candidates)))

(defun magent-context-project-buffer (directory)
  "Return the latest buffer that the user worked in below DIRECTORY, or nil."
  (seq-find (lambda (buffer)
              (and (magent-context--workplace-p buffer)
                   (magent-context-below-p buffer directory)))
            (magent-context--candidates)))

(defun magent-context-below-p (buffer directory)
  "Return non-nil if BUFFER's folder is in DIRECTORY.  No remote host is asked."
  (when-let* ((folder (buffer-local-value 'default-directory buffer)))
    (string-prefix-p (file-name-as-directory directory)
                     (if (string-prefix-p "~" folder) (expand-file-name folder) folder))))

(defun magent-context--candidates ()
  "Return all buffers, the likeliest origin first."
  `(,magent-context-next-buffer ,(current-buffer) ,@(buffer-list (selected-frame))))

(defun magent-context--workplace-p (buffer)
  "Return non-nil if BUFFER can be the origin of a prompt."
  (and (buffer-live-p buffer)
       (not (string-prefix-p " " (buffer-name buffer)))
       (with-current-buffer buffer
         (not (or (bound-and-true-p magent-session-current)
                  (seq-some #'derived-mode-p magent-context--passing-modes))))))

(defun magent-context-file (&optional buffer)
  "Return the file that BUFFER or its base buffer visits, or nil."
  (buffer-file-name (or (buffer-base-buffer buffer) buffer)))

(defun magent-context-region ()
  "Return the active region as (START . END), or nil."
  (and (use-region-p) (cons (region-beginning) (region-end))))

(defun magent-context-region-lines (start end)
  "Return the first and last line that hold text from START to END, as a list."
  (list (line-number-at-pos start t) (line-number-at-pos (max start (1- end)) t)))

(defun magent-context--parent-modes (mode)
  "Return the modes that MODE derives from."
  (if (fboundp 'derived-mode-all-parents)
      (cdr (derived-mode-all-parents mode))
    (when-let* ((parent (get mode 'derived-mode-parent)))
      (cons parent (magent-context--parent-modes parent)))))

(defun magent-context-describe ()
  "Return the facts about the current buffer, as the daemon takes them."
  `((name . ,(buffer-name))
    (mode . ,(symbol-name major-mode))
    (parent_modes . ,(vconcat (mapcar #'symbol-name (magent-context--parent-modes major-mode))))
    (file . ,(or (magent-context-file) :null))
    (point . ,(point))
    (line . ,(line-number-at-pos nil t))
    (column . ,(- (point) (pos-bol)))
    (region . ,(pcase (magent-context-region)
                 (`(,start . ,end)
                  (let ((lines (magent-context-region-lines start end)))
                    `((start . ,start) (end . ,end)
                      (start_line . ,(car lines)) (end_line . ,(cadr lines)))))
                 (_ :null)))
    (modified . ,(magent-json-boolean (buffer-modified-p)))
    (narrowed . ,(magent-json-boolean (buffer-narrowed-p)))))

(defun magent-context-fields (params directory projectp)
  "Return the origin's fields for a request with PARAMS, from the current buffer.
The session is in DIRECTORY, which is a project's root if PROJECTP.
A prompt uses up what was chosen for the next one."
  (let ((buffer (magent-context-buffer))
        (skills magent-context-next-skills))
    (when (assq 'prompt params)
      (kill-local-variable 'magent-context-next-buffer)
      (kill-local-variable 'magent-context-next-skills))
    (with-current-buffer (or buffer (current-buffer))
      `((buffer . ,(if buffer (magent-context-describe) :null))
        (features . ,(vconcat (mapcar #'symbol-name features)))
        (skills . ,(vconcat skills))
        (context_blocks . ,(vconcat (and (assq 'prompt params)
                                         (magent-context-blocks params directory projectp))))))))

(defun magent-context-blocks (params directory projectp)
  "Return what the context providers say about the prompt in PARAMS.
DIRECTORY is the project's root if PROJECTP."
  (let ((prompt (string-join (seq-keep (lambda (block) (alist-get 'text block))
                                       (alist-get 'prompt params))
                             "\n"))
        (context (list :origin-buffer (current-buffer) :buffer-name (buffer-name)
                       :file-path (magent-context-file) :major-mode major-mode
                       :directory directory :session-id (alist-get 'sessionId params)))
        blocks)
    (run-hook-wrapped
     'magent-context-provider-functions
     (lambda (provider)
       (condition-case failure
           (pcase (save-excursion (funcall provider prompt context (and projectp directory)))
             ('nil)
             ((and (pred stringp) block)
              (unless (string-blank-p block) (push block blocks)))
             (other (error "It returned a %s, not a string" (type-of other))))
         (error (message "Magent ignored the context provider %s: %s"
                         (if (symbolp provider) provider "(lambda)")
                         (error-message-string failure))))
       nil))
    (nreverse blocks)))

(provide 'magent-context)
;;; magent-context.el ends here
