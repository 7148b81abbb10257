;;; magent-workflow-steps.el --- Workflows and their four Steps -*- lexical-binding: t -*-

;;; Commentary:

;; A Workflow is a generator.  Each Step form yields a description of itself,
;; and is resumed with a function that returns its value or signals its error.

;;; Code:

(require 'cl-lib)
(require 'generator)
(require 'let-alist)
(require 'magent-action-buffers)
(require 'magent-action-invocation)

(define-error 'magent-action-step-error "Action Step failed")
(define-error 'magent-action-process-error "Process Step failed" 'magent-action-step-error)
(define-error 'magent-action-agent-error "Agent Step failed" 'magent-action-step-error)
(define-error 'magent-action-callback-error "Callback Step failed" 'magent-action-step-error)

(cl-defstruct (magent-action-process-result (:constructor magent-action-process-result--create)
                                            (:copier nil))
  "All that a process Step found out."
  name argv directory exit-status stdout stderr duration-ms timed-out-p)

(cl-defstruct (magent-workflow-step (:constructor magent-workflow-step--create) (:copier nil))
  "A Step that a Workflow waits for.
FIELDS describe it to the daemon.  FULL, given the daemon's report, returns
the full result, and VALUE picks the Step's value from that.  CONDITION is
what a failure signals.  A callback Step also has START and FORMATTER."
  fields full (value #'identity) condition start formatter)

(defvar magent-workflow-invocation nil "The invocation whose Workflow is executing.")

;;;###autoload
(defmacro magent-define-workflow (name arguments &rest body)
  "Define NAME as a Workflow.  ARGUMENTS names one variable, for the invocation.
BODY is ordinary Lisp that may use `magent-workflow-process',
`magent-workflow-agent-turn', `magent-workflow-callback' and
`magent-workflow-answer'.  It returns a string for the user, or nil."
  (declare (indent defun) (doc-string 3) (debug (&define name lambda-list def-body)))
  (let ((definition `(iter-defun ,name ,arguments ,@body)))
    (if lexical-binding definition `(eval ',definition t)))) ; generators need it

(defmacro magent-workflow-process (label argv &rest options)
  "Run the list of strings ARGV on this host as the Step LABEL.  Return its stdout.
OPTIONS are `:directory', `:environment' (an alist, where nil unsets),
`:timeout', `:check', `:record-command', `:record-output' and `:result'.
A `:result' of `full' gives a `magent-action-process-result'."
  (declare (indent 2) (debug t))
  `(funcall (iter-yield (magent-workflow-steps-process ,label ,argv ,@options))))

(defmacro magent-workflow-agent-turn (label prompt &rest options)
  "Send PROMPT to the model as the Step LABEL, and return the answer's text.
OPTIONS are `:agent', `:skills', `:buffers', `:append-argument-p', `:tools',
`:effort', `:thinking', `:request-context', `:resource-blocks' and `:result'.
A `:result' of `full' gives a `magent-execution-result'."
  (declare (indent 2) (debug t))
  `(funcall (iter-yield (magent-workflow-steps-agent "agent" ,label ,prompt ,@options))))

(defmacro magent-workflow-answer (label prompt &rest options)
  "End the Workflow with the Step LABEL, streaming the model's answer to PROMPT.
OPTIONS are as for `magent-workflow-agent-turn'."
  (declare (indent 2) (debug t))
  `(funcall (iter-yield (magent-workflow-steps-agent "answer" ,label ,prompt ,@options))))

(defmacro magent-workflow-callback (label start &rest options)
  "Call START with a function DONE as the Step LABEL, and wait for DONE.
DONE takes `completed', `failed' or `cancelled', and the Step's value.  START
may return a function that cancels its work.  OPTIONS say what to record:
`:activity-input', and `:activity-formatter', which gets status and value."
  (declare (indent 2) (debug t))
  `(funcall (iter-yield (magent-workflow-steps-callback ,label ,start ,@options))))

;;;; What the forms yield

(cl-defun magent-workflow-steps-process
    (label argv &key directory environment timeout (check t) result
           (record-command t) (record-output t))
  "Return the process Step LABEL for ARGV.
See `magent-workflow-process' for DIRECTORY, ENVIRONMENT, TIMEOUT, CHECK,
RESULT, RECORD-COMMAND and RECORD-OUTPUT."
  (unless (and argv (proper-list-p argv) (seq-every-p #'stringp argv))
    (signal 'magent-action-process-error
            (list (format "%s: a process Step takes a non-empty list of strings" label) nil)))
  (let ((overrides (make-hash-table :test #'equal)))
    (pcase-dolist (`(,name . ,value) environment)
      (puthash (format "%s" name) (or value :null) overrides))
    (magent-workflow-step--create
     :fields `((kind . "process") (label . ,label) (argv . ,(vconcat argv))
               (directory . ,(magent-workflow-steps--directory (or directory "")))
               (inherited . ,(magent-origin-environment)) (environment . ,overrides)
               (timeout . ,(or timeout :null)) (check . ,(magent-json-boolean check))
               (recordCommand . ,(magent-json-boolean record-command))
               (recordOutput . ,(magent-json-boolean record-output)))
     :condition 'magent-action-process-error
     :value (magent-workflow-steps--picker result #'magent-action-process-result-stdout)
     :full (lambda (report)
             (let-alist (alist-get 'result report)
               (and .argv
                    (magent-action-process-result--create
                     :name label :argv argv :directory .directory :exit-status .exit_status
                     :stdout .stdout :stderr .stderr :duration-ms .duration_ms
                     :timed-out-p .timed_out)))))))

(cl-defun magent-workflow-steps-agent
    (kind label prompt &key agent skills buffers append-argument-p tools effort thinking
          request-context resource-blocks result)
  "Return the Step LABEL of KIND, \"agent\" or \"answer\", for PROMPT.
See `magent-workflow-agent-turn' for AGENT, SKILLS, BUFFERS,
APPEND-ARGUMENT-P, TOOLS, EFFORT, THINKING, REQUEST-CONTEXT, RESOURCE-BLOCKS
and RESULT."
  (let ((root (magent-action-invocation-scope magent-workflow-invocation)))
    (magent-workflow-step--create
     :fields `((kind . ,kind) (label . ,label) (prompt . ,prompt)
               (skills . ,(magent-action-registry-names skills))
               (tools . ,(magent-action-registry-names tools))
               (appendArgument . ,(magent-json-boolean append-argument-p))
               (snapshots . ,(magent-action-buffers-snapshots buffers (and (stringp root) root)))
               (resources . ,(vconcat resource-blocks))
               (context . ,(magent-workflow-steps-context request-context))
               ,@(magent-workflow-steps--named
                  `((agent . ,agent) (effort . ,effort) (thinking . ,thinking))))
     :condition 'magent-action-agent-error
     :value (magent-workflow-steps--picker result #'magent-execution-result-content)
     :full (lambda (report)
             (let-alist report
               (magent-action-invocation-outcome
                (if .error 'failed 'completed) (or .error .result) :code .code))))))

(cl-defun magent-workflow-steps-callback (label start &key activity-input activity-formatter)
  "Return the callback Step LABEL for START.
See `magent-workflow-callback' for ACTIVITY-INPUT and ACTIVITY-FORMATTER."
  (cl-check-type start function)
  (magent-workflow-step--create
   :fields `((kind . "callback") (label . ,label)
             ,@(magent-workflow-steps--named `((input . ,activity-input))))
   :condition 'magent-action-callback-error
   :start start :formatter activity-formatter :full #'ignore))

(defun magent-workflow-steps-context (plist)
  "Return the fields of the request context PLIST that Magent recognizes."
  `((features . ,(magent-action-registry-names (plist-get plist :features)))
    ,@(magent-workflow-steps--named `((file . ,(plist-get plist :file-path))
                                      (mode . ,(plist-get plist :major-mode))
                                      (name . ,(plist-get plist :buffer-name))
                                      (model . ,(plist-get plist :model))))))

(defun magent-workflow-steps--named (fields)
  "Return those of the alist FIELDS that have a value, with it as a string."
  (seq-keep (lambda (field) (and (cdr field) (cons (car field) (format "%s" (cdr field)))))
            fields))

(defun magent-workflow-steps--directory (directory)
  "Return DIRECTORY as an absolute name.  A remote one is left for the refusal."
  (cond ((file-remote-p directory) directory)
        ((file-name-absolute-p directory) (expand-file-name directory "/"))
        ((file-remote-p default-directory) default-directory)
        (t (expand-file-name directory))))

(defun magent-workflow-steps--picker (result value)
  "Return VALUE, or `identity' if RESULT is `full'."
  (pcase result
    ('full #'identity)
    ((or 'nil 'value) value)
    (_ (error "A Step's :result is value or full, not %S" result))))

(provide 'magent-workflow-steps)
;;; magent-workflow-steps.el ends here
