;;; magent-definitions.el --- Agents, skills and capabilities -*- lexical-binding: t -*-

;;; Commentary:

;; Commands that list and explain what the daemon has loaded for the current
;; project.  It notices changed files by itself; reloading only forces that.

;;; Code:

(require 'let-alist)
(require 'magent-options)
(require 'magent-session)
(require 'tabulated-list)

(defvar-local magent-definitions--kind nil "What the rows of this list are.")

;;;; Asking the daemon

(defun magent-definitions--request (method params on-success)
  "Call METHOD with PARAMS for this project, then ON-SUCCESS with the result."
  (magent-connection-request method (magent-origin-params method params) on-success))

(defun magent-definitions--session ()
  "Return the session here, if it has started."
  (when-let* ((session (magent-session-here)) ((magent-session-id session)))
    session))

(defun magent-definitions--request-in-session (method params on-success)
  "Call METHOD with PARAMS for the session here, then ON-SUCCESS with the result."
  (let ((session (or (magent-definitions--session)
                     (user-error "No Magent session is open here; start one with `magent-start'"))))
    (magent-session-request session method
                            `((sessionId . ,(magent-session-id session)) ,@params) on-success)))

(defun magent-definitions--rows (kind &optional hidden)
  "Return the rows of KIND.  With HIDDEN, include hidden agents."
  (let ((method "_magent/definitions/list")
        (params `((kind . ,kind) (hidden . ,(magent-json-boolean hidden)))))
    (alist-get 'rows (magent-connection-call method (magent-origin-params method params)))))

(defun magent-definitions--read (prompt rows)
  "Read the name of one of ROWS, with PROMPT."
  (let* ((table (seq-map (lambda (row) (let-alist row (cons .name .description))) rows))
         (completion-extra-properties
          `(:annotation-function ,(lambda (name) (concat "  " (cdr (assoc name table)))))))
    (completing-read prompt table nil t)))

;;;; Showing

(defvar-keymap magent-definitions-mode-map
  :doc "Keys in a list of agents, skills or capabilities."
  "RET" #'magent-definitions-describe-at-point)

(define-derived-mode magent-definitions-mode tabulated-list-mode "Magent-Definitions"
  "A list of Magent's agents, skills or capabilities."
  :interactive nil
  (setq tabulated-list-format [("Name" 38 t) ("State" 10 t) ("Source" 9 t) ("Description" 0 nil)])
  (tabulated-list-init-header))

(defun magent-definitions--viewer (title kind &optional refresh)
  "Return a function to show a listing of KIND in a buffer named for TITLE.
Reverting that buffer calls REFRESH."
  (let ((directory default-directory))
    (lambda (listing)
      (with-current-buffer (get-buffer-create (format "*Magent %s*" title))
        (magent-definitions-mode)
        (setq default-directory directory
              magent-definitions--kind kind
              tabulated-list-entries
              (seq-map (lambda (row)
                         (let-alist row (list .name (vector .name .state .source .description))))
                       (alist-get 'rows listing)))
        (when refresh (setq-local revert-buffer-function (lambda (&rest _) (funcall refresh))))
        (tabulated-list-print)
        (let ((inhibit-read-only t))
          (save-excursion
            (goto-char (point-max))
            (seq-doseq (note (alist-get 'notes listing))
              (insert "\n" (propertize note 'face 'warning)))))
        (pop-to-buffer (current-buffer))))))

(defun magent-definitions--list (kind &optional hidden)
  "List the definitions of KIND.  With HIDDEN, include hidden agents."
  (magent-definitions--request
   "_magent/definitions/list" `((kind . ,kind) (hidden . ,(magent-json-boolean hidden)))
   (magent-definitions--viewer kind kind (lambda () (magent-definitions--list kind hidden)))))

(defun magent-definitions--describe (kind name)
  "Show the definition of KIND that is called NAME."
  (magent-definitions--request
   "_magent/definitions/describe" `((kind . ,kind) (name . ,(format "%s" name)))
   (lambda (result) (with-help-window (help-buffer) (princ (alist-get 'text result))))))

(defun magent-definitions--reload (kind)
  "Read every definition again, and report on those of KIND."
  (magent-definitions--request
   "_magent/definitions/reload" `((kind . ,kind))
   (lambda (listing)
     (let-alist listing
       (message "Magent has %d %s%s" (length .rows) kind
                (mapconcat (lambda (note) (concat "\n" note)) (seq-take .notes 5)))))))

(defun magent-definitions-describe-at-point ()
  "Show the definition on this line."
  (interactive nil magent-definitions-mode)
  (magent-definitions--describe
   magent-definitions--kind (or (tabulated-list-get-id) (user-error "Nothing on this line"))))

;;;; Agents

;;;###autoload
(defun magent-list-agents (&optional include-hidden)
  "List this project's agents.  With INCLUDE-HIDDEN, list hidden ones too."
  (interactive "P")
  (magent-definitions--list "agents" include-hidden))

;;;###autoload
(defun magent-set-default-agent (name)
  "Use the agent NAME in sessions that have not chosen one, until Emacs exits."
  (interactive (list nil))
  (let* ((rows (seq-remove (lambda (row) (equal (alist-get 'state row) "subagent"))
                           (magent-definitions--rows "agents")))
         (name (if name (format "%s" name) (magent-definitions--read "Default agent: " rows))))
    (unless (seq-find (lambda (row) (equal (alist-get 'name row) name)) rows)
      (user-error "There is no primary agent %S; see `magent-list-agents'" name))
    (customize-set-variable 'magent-default-agent name)
    (message "The default agent is %s" name)))

;;;###autoload
(defun magent-load-agent-files (&optional dir)
  "Read the agent files again: yours, and those of the project here or in DIR."
  (interactive)
  (let ((default-directory (file-name-as-directory (expand-file-name (or dir default-directory)))))
    (magent-definitions--reload "agents")))

;;;###autoload
(defun magent-save-agent (name &optional dir)
  "Write the agent NAME to a file in DIR, and return the file's name.
DIR defaults to the project's agent folder, or else yours."
  (interactive (list (magent-definitions--read "Save agent: " (magent-definitions--rows "agents" t))))
  (let* ((method "_magent/definitions/describe")
         (params `((kind . "agents") (name . ,(format "%s" name))))
         (agent (magent-connection-call method (magent-origin-params method params)))
         (file (expand-file-name (format "%s.md" name) (or dir (alist-get 'folder agent))))
         (coding-system-for-write 'utf-8-unix))
    (make-directory (file-name-directory file) t)
    (write-region (alist-get 'text agent) nil file nil nil nil t)
    file))

;;;; Skills

;;;###autoload
(defun magent-list-skills ()
  "List this project's skills, and the files that could not be loaded."
  (interactive)
  (magent-definitions--list "skills"))

;;;###autoload
(defun magent-describe-skill (name)
  "Show the skill NAME."
  (interactive (list (magent-definitions--read "Skill: " (magent-definitions--rows "skills"))))
  (magent-definitions--describe "skills" name))

;;;###autoload
(defun magent-reload-skills ()
  "Read the skills again, and update the commands of each chat."
  (interactive)
  (magent-definitions--reload "skills"))

;;;; Capabilities

(defun magent-definitions--read-capability ()
  "Read the name of a capability."
  (magent-definitions--read "Capability: " (magent-definitions--rows "capabilities")))

;;;###autoload
(defun magent-list-capabilities ()
  "List this project's capabilities."
  (interactive)
  (magent-definitions--list "capabilities"))

;;;###autoload
(defun magent-describe-capability (name)
  "Show the capability NAME."
  (interactive (list (magent-definitions--read-capability)))
  (magent-definitions--describe "capabilities" name))

;;;###autoload
(defun magent-reload-capabilities ()
  "Read the capabilities again."
  (interactive)
  (magent-definitions--reload "capabilities"))

;;;###autoload
(defun magent-explain-current-capabilities (&optional prompt)
  "Show why each capability would or would not be chosen for PROMPT, sent now."
  (interactive "sFor the prompt: ")
  (funcall (if (magent-definitions--session)
               #'magent-definitions--request-in-session
             #'magent-definitions--request)
           "_magent/capabilities/explain" `((text . ,(or prompt "")))
           (magent-definitions--viewer "capability scores" "capabilities")))

;;;###autoload
(defun magent-open-active-capabilities ()
  "Show the capabilities that the latest turn of this session used."
  (interactive)
  (let ((show (magent-definitions--viewer "active capabilities" "capabilities")))
    (magent-definitions--request-in-session
     "_magent/capabilities/active" nil
     (lambda (listing)
       (if (seq-empty-p (alist-get 'rows listing))
           (message "No capability was active in the latest turn")
         (funcall show listing))))))

;;;###autoload
(defun magent-toggle-capability (name)
  "Switch the capability NAME off, or on, for this session."
  (interactive (list (magent-definitions--read-capability)))
  (magent-definitions--request-in-session
   "_magent/capabilities/override" `((name . ,(format "%s" name)))
   (lambda (result)
     (message "%s is %s in this session" name (if (alist-get 'enabled result) "on" "off")))))

;;;###autoload
(defun magent-clear-capability-overrides ()
  "Undo each `magent-toggle-capability' in this session."
  (interactive)
  (magent-definitions--request-in-session
   "_magent/capabilities/override" nil
   (lambda (_result) (message "Capabilities follow the settings again"))))

(provide 'magent-definitions)
;;; magent-definitions.el ends here
