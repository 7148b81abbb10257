;;; magent-action.el --- Slash commands and M-x commands -*- lexical-binding: t -*-

;;; Commentary:

;; Requiring this gives the whole Action API.  The file itself looks Actions
;; up in the daemon, and runs them from Emacs.

;;; Code:

(require 'cl-lib)
(require 'let-alist)
(require 'magent)
(require 'magent-workflow)

(defconst magent-action--reload "manage: reload-project")
(defvar magent-action--last-id 0)
(defvar magent-action-history nil)

;;;; Looking up

(defun magent-action-list (&optional scope exposure)
  "Return the effective Actions of SCOPE, or only those with EXPOSURE.
SCOPE is a project's root or `global'; nil is the current buffer's."
  (magent-action--query (or scope (magent-origin-project-root)) exposure nil))

(defun magent-action-discover (&optional exposure)
  "Return this buffer's Actions with EXPOSURE, reading a remote project afresh."
  (magent-action--query (magent-origin-project-root) exposure t))

(defun magent-action--query (scope exposure afresh)
  "Return the Actions of SCOPE with EXPOSURE.  With AFRESH, ask its remote host."
  (let-alist (magent-connection-call "_magent/action/list"
                                     `((root . ,(or (magent-action-registry-scope scope) :null))
                                       (afresh . ,(magent-json-boolean afresh))))
    (seq-filter (lambda (spec)
                  (or (not exposure) (memq exposure (magent-action-spec-exposure spec))))
                (seq-keep #'magent-action--spec .actions))))

(defun magent-action-get (name &optional scope exposure)
  "Return the effective Action NAME of SCOPE, if it has EXPOSURE or that is nil."
  (magent-action--named name (magent-action-list scope exposure)))

(defun magent-action--named (name specs)
  "Return the one of SPECS that has NAME, a string or a symbol."
  (cl-find (format "%s" name) specs :key #'magent-action-spec-name :test #'equal))

(defun magent-action-parse (input &optional scope)
  "Return (SPEC . ARGUMENT) if INPUT is a slash command of SCOPE, or else nil."
  (let-alist (magent-connection-call "_magent/action/parse" `((text . ,input)))
    (when-let* ((spec (and .name (magent-action-get .name scope 'slash))))
      (cons spec .argument))))

(defun magent-action--spec (row)
  "Return the spec that the daemon's ROW stands for."
  (let-alist row
    (if .id
        (magent-action-registry-spec .id)
      (magent-action-spec--create
       :name .name :description .description :title .title :source-scope .root
       :exposure (magent-action--symbols .exposure) :modes (magent-action--symbols .modes)
       :requires (magent-action--symbols .requires)
       :session-policy (intern .policy) :source-layer (intern .layer)))))

(defun magent-action--symbols (tree)
  "Return the JSON TREE as lists of symbols."
  (if (stringp tree) (intern tree) (mapcar #'magent-action--symbols tree)))

;;;; Running

;;;###autoload
(defun magent-action (&optional ask-argument)
  "Choose an Action that suits this buffer, and run it.
With the prefix argument ASK-ARGUMENT, read an argument for it."
  (interactive "P")
  (let* ((specs (seq-filter #'magent-action--suits-p (magent-action-discover 'interactive)))
         (names `(,@(mapcar #'magent-action-spec-name specs) ,magent-action--reload))
         (width (+ 2 (apply #'max (mapcar #'length names))))
         (name (let ((completion-extra-properties
                      (list :annotation-function
                            (lambda (name)
                              (concat (make-string (- width (length name)) ?\s)
                                      (magent-action--annotation name specs))))))
                 (completing-read "Action: " names nil t nil 'magent-action-history))))
    (if (equal name magent-action--reload)
        (magent-action-trust-project)
      (magent-action--run name specs (and ask-argument (read-string "Argument: ")) nil nil))))

(defun magent-action--annotation (name specs)
  "Return what the picker says of NAME, which is in SPECS or else manages them."
  (if-let* ((spec (magent-action--named name specs)))
      (format "%s  [%s]" (or (magent-action-spec-description spec) "")
              (magent-action-spec-source-layer spec))
    "Approve and load this project's Action files"))

(defun magent-action--suits-p (spec)
  "Return non-nil if the current buffer meets the mode condition of SPEC."
  (magent-action-registry-modes-hold-p (magent-action-spec-modes spec)))

;;;###autoload
(cl-defun magent-action-run (name &key argument options on-complete)
  "Run the interactive Action NAME from this buffer, and return the invocation.
Its Workflow can read the string ARGUMENT and the plist OPTIONS.  ON-COMPLETE
gets the status and a `magent-execution-result'; without it, that is shown."
  (magent-action--run name (magent-action-discover 'interactive) argument options on-complete))

(defun magent-action--run (name specs argument options on-complete)
  "Run NAME, one of SPECS, with ARGUMENT, OPTIONS and ON-COMPLETE."
  (let ((spec (or (magent-action--named name specs)
                  (user-error "There is no interactive Action named %s here" name)))
        (chat (magent-session-here)))
    (unless (magent-action--suits-p spec)
      (user-error "The Action %s needs a buffer with %S" name (magent-action-spec-modes spec)))
    (when (and chat (eq (magent-action-spec-session-policy spec) 'current))
      (display-buffer (magent-session-buffer chat)))
    (unless on-complete (message "Magent: %s is running" name))
    (magent-action--launch
     spec chat argument nil :interactive-p t :options options
     :on-complete (or on-complete (apply-partially #'magent-action--show spec)))))

(cl-defun magent-action-invoke
    (action runtime-session &key argument raw-input request-context resource-blocks on-complete
            observer approval-provider submission-adapter)
  "Run ACTION, a name or a spec, as a slash command of the chat RUNTIME-SESSION.
ARGUMENT and RAW-INPUT stand for what was typed.  Its Steps inherit
REQUEST-CONTEXT and RESOURCE-BLOCKS.  ON-COMPLETE is as for `magent-action-run'.

OBSERVER gets a plist as each Step starts and ends, and for progress.
APPROVAL-PROVIDER answers the Steps' approvals in place of the user: it gets a
plist, and a function to call with `once', `always' or `reject'.
SUBMISSION-ADAPTER is refused, since turns are submitted inside the daemon."
  (when submission-adapter
    (error "Steps are submitted in the daemon, so there is no :submission-adapter.  \
Use a Step's options, or :request-context"))
  (let* ((name (if (magent-action-spec-p action) (magent-action-spec-name action) action))
         (scope (if (magent-session-projectp runtime-session)
                    (magent-session-directory runtime-session)
                  'global))
         (spec (or (magent-action-get name scope 'slash)
                   (user-error "There is no slash command named %s in that chat" name)))
         (default-directory (magent-session-directory runtime-session)))
    (magent-action--launch spec runtime-session argument raw-input
                           :request-context request-context :resource-blocks resource-blocks
                           :on-complete on-complete :observer observer
                           :approval-provider approval-provider)))

(defun magent-action--launch (spec chat argument raw-input &rest slots)
  "Start SPEC with ARGUMENT and RAW-INPUT, in or beside CHAT if that is non-nil.
Return its invocation, which also has SLOTS."
  (let* ((argument (string-trim (or argument "")))
         (root (magent-origin-project-root))
         (typed (string-trim (format "/%s %s" (magent-action-spec-name spec) argument)))
         (inside (and chat (magent-session-id chat)
                      (or (not (plist-get slots :interactive-p))
                          (eq (magent-action-spec-session-policy spec) 'current))))
         (invocation
          (apply #'magent-action-invocation-open
                 :id (format "emacs-%d" (cl-incf magent-action--last-id)) :spec spec
                 :argument argument :raw-input (or raw-input typed)
                 :origin-buffer (current-buffer)
                 :origin-directory (if magent-session-current
                                       (magent-session-directory magent-session-current)
                                     (expand-file-name default-directory))
                 :runtime-session (and inside chat)
                 slots))
         (params (magent-action--params invocation chat))
         (directory (if chat (magent-session-directory chat) (or root default-directory)))
         (magent-context-next-buffer (current-buffer)))
    (cl-flet ((finish (status text &rest metadata)
                (magent-action-invocation-finish
                 invocation (apply #'magent-action-invocation-outcome status text metadata))))
      (let ((ended (lambda (result)
                     (let-alist result (finish (intern .status) .text :session-id .sessionId))))
            (failed (lambda (failure) (finish 'failed (alist-get 'message failure)))))
        (if inside
            (magent-session-request chat "_magent/action/run" params ended failed)
          (magent-connection-request
           "_magent/action/run"
           `((cwd . ,(expand-file-name directory))
             (_meta . ,(magent-origin-meta "_magent/action/run" params directory
                                           (if chat (magent-session-projectp chat) root)))
             ,@params)
           ended failed))))
    invocation))

(defun magent-action--params (invocation chat)
  "Return the request that starts INVOCATION, whose project's chat is CHAT."
  (pcase-let (((cl-struct magent-action-invocation id spec argument raw-input options interactive-p
                          origin-directory request-context resource-blocks
                          observer approval-provider)
               invocation))
    `((handle . ,id)
      (sessionId . ,(or (and chat (magent-session-id chat)) :null))
      (call (name . ,(magent-action-spec-name spec)) (argument . ,argument)
            (rawInput . ,raw-input) (directory . ,origin-directory)
            (interactive . ,(magent-json-boolean interactive-p))
            (observed . ,(magent-json-boolean observer))
            (approves . ,(magent-json-boolean approval-provider))
            (context . ,(magent-workflow-steps-context request-context))
            (resources . ,(vconcat resource-blocks))
            (options . ,(and (not (magent-action-spec-id spec)) (magent-action--plain options)))))))

(defun magent-action--plain (options)
  "Return the plist OPTIONS as an object of scalars, for a Python Workflow."
  (cl-loop for (key value) on options by #'cddr
           collect (cons (intern (string-remove-prefix ":" (format "%s" key)))
                         (cond ((booleanp value) (magent-json-boolean value))
                               ((numberp value) value)
                               (t (format "%s" value))))))

(defun magent-action--show (spec status result)
  "Tell the user that SPEC ended with STATUS and RESULT."
  (let ((text (string-trim (magent-execution-result-content-string result)))
        (session (plist-get (magent-execution-result-metadata result) :session-id))
        (name (magent-action-spec-name spec)))
    (when (and session (or (string-search "\n" text) (length> text 200)))
      (magent-action-open-session session 'keep-focus)
      (when (eq status 'completed) (setq text ""))) ; its first line may be only a heading
    (message "Magent: %s %s%s" name status
             (if (string-empty-p text)
                 ""
               (concat ": " (truncate-string-to-width (car (string-lines text)) 200 nil nil t))))))

;;;; What the daemon asks

(defun magent-action--require (params)
  "Load the features in PARAMS."
  (seq-doseq (feature (alist-get 'features params))
    (unless (require (intern feature) nil t)
      (magent-serve-refuse "missing_feature"
                           "This Action needs the Emacs feature %s.  Install it first" feature)))
  nil)

(magent-serve "_magent/action/require" #'magent-action--require)
(magent-serve "_magent/action/notice"
              (lambda (params) (message "Magent: %s" (alist-get 'text params)) nil))

(provide 'magent-action)
;;; magent-action.el ends here
