;;; magent-workflow.el --- Let the daemon drive a Workflow -*- lexical-binding: t -*-

;;; Commentary:

;; The daemon starts a Workflow, gets its next Step, carries that out, and
;; resumes the Workflow with a report, until the Workflow ends.

;;; Code:

(require 'let-alist)
(require 'magent-workflow-steps)

(defun magent-workflow--start (params)
  "Start the Workflow that PARAMS name, and return its first Step."
  (let-alist params
    (let* ((spec (or (magent-action-registry-spec .id)
                     (magent-serve-refuse "stale" "The Action was just redefined.  Try again")))
           (invocation (or (magent-action-invocation-for .handle)
                           (and .typed (magent-workflow--adopt spec params))
                           (magent-serve-refuse "cancelled" "The Action was cancelled"))))
      (setf (magent-action-invocation-spec invocation) spec
            (magent-action-invocation-scope invocation) (or .root 'global)
            (magent-action-invocation-origin-scope invocation) (or .root 'global)
            (magent-action-invocation-session invocation) .session
            (magent-action-invocation-parent-session invocation) .parent
            (magent-action-invocation-runtime-session invocation)
            (or (magent-session-find .session) .session))
      (magent-workflow--advance
       invocation
       (lambda ()
         (let ((iterator (funcall (magent-action-spec-workflow spec) invocation)))
           (unless (functionp iterator)
             (error "Define the Workflow of %s with magent-define-workflow"
                    (magent-action-spec-name spec)))
           (iter-next (setf (magent-action-invocation--iterator invocation) iterator))))))))

(defun magent-workflow--adopt (spec params)
  "Return an invocation of SPEC for the slash command that PARAMS describe."
  (let-alist params
    (let ((chat (magent-session-find (or .parent .session))))
      (magent-action-invocation-open
       :id .handle :spec spec :argument .argument :raw-input .rawInput
       :origin-buffer (and chat (magent-session-buffer chat))
       :origin-directory (file-name-as-directory .directory)
       :resource-blocks (append .resources nil)
       :request-context (and .buffer (list :buffer-name .buffer.name :file-path .buffer.file
                                           :major-mode (intern .buffer.mode)))))))

(defun magent-workflow--invocation (params)
  "Return the running invocation that PARAMS name."
  (or (magent-action-invocation-for (alist-get 'handle params))
      (magent-serve-refuse "cancelled" "The Action was cancelled")))

(defun magent-workflow--resume (report)
  "Resume a Workflow with the REPORT on its Step, and return its next Step."
  (let* ((invocation (magent-workflow--invocation report))
         (step (magent-action-invocation--step invocation))
         (full (funcall (magent-workflow-step-full step) report)))
    (magent-workflow--advance
     invocation
     (lambda ()
       (iter-next (magent-action-invocation--iterator invocation)
                  (lambda ()
                    (if-let* ((message (alist-get 'error report)))
                        (signal (magent-workflow-step-condition step) (list message full))
                      (funcall (magent-workflow-step-value step) full))))))))

(defun magent-workflow--execute (invocation function)
  "Call FUNCTION as code of INVOCATION, which cannot be unwound meanwhile."
  (setf (magent-action-invocation--executing invocation) t)
  (unwind-protect
      (let ((magent-workflow-invocation invocation))
        (magent-action-invocation-at-origin invocation function))
    (setf (magent-action-invocation--executing invocation) nil)))

(defun magent-workflow--advance (invocation next)
  "Return the Step of INVOCATION that calling NEXT yields, or else its ending."
  (condition-case ending
      (let ((step (magent-workflow--execute invocation next)))
        (unless (magent-workflow-step-p step)
          (error "A Workflow may wait only through the magent-workflow Step forms"))
        (setf (magent-action-invocation--step invocation) step)
        (magent-workflow-step-fields step))
    (iter-end-of-sequence
     (if (string-or-null-p (cdr ending))
         `((kind . "done") (text . ,(or (cdr ending) :null)))
       (magent-serve-refuse "workflow" "A Workflow returns a string or nil, not a %s"
                            (type-of (cdr ending)))))
    (quit (magent-serve-refuse "cancelled" "The Action was cancelled"))
    (error (magent-serve-refuse "workflow" "%s" (magent-workflow--explain ending)))))

(defun magent-workflow--explain (failure)
  "Return FAILURE, an error or any other value, as text."
  (pcase failure
    ((pred stringp) failure)
    (`(,(and (pred symbolp) symbol) . ,data)
     (let ((conditions (get symbol 'error-conditions)))
       (cond ((and (memq 'magent-action-step-error conditions) (stringp (car-safe data)))
              (car data))
             (conditions (error-message-string failure))
             (t (magent-workflow--explain (vector failure))))))
    (_ (let ((print-length 20) (print-level 4)) (prin1-to-string failure)))))

(defun magent-workflow--callback (params answer)
  "Start the callback Step that PARAMS name.  Give ANSWER its status."
  (let* ((invocation (magent-workflow--invocation params))
         (step (magent-action-invocation--step invocation))
         (pending t)
         (done (lambda (status &optional value)
                 (when (and pending (magent-action-invocation-running-p invocation))
                   (setq pending nil)
                   (setf (magent-action-invocation--stop-step invocation) nil
                         (magent-workflow-step-full step) (lambda (_report) value))
                   (funcall answer (magent-workflow--callback-report step status value))))))
    (condition-case failure
        (let ((stop (magent-workflow--execute
                     invocation (lambda () (funcall (magent-workflow-step-start step) done)))))
          (when (and pending (functionp stop))
            (setf (magent-action-invocation--stop-step invocation) stop)))
      (quit (funcall done 'cancelled))
      (error (funcall done 'failed failure)))
    nil))

(defun magent-workflow--callback-report (step status value)
  "Return what the daemon records of the callback STEP that had STATUS and VALUE."
  (condition-case failure
      (let ((formatter (magent-workflow-step-formatter step)))
        (unless (memq status '(completed failed cancelled))
          (error "DONE takes completed, failed or cancelled, not %S" status))
        `((status . ,(symbol-name status))
          (output . ,(if formatter (format "%s" (or (funcall formatter status value) "")) ""))
          (error . ,(if (eq status 'failed) (magent-workflow--explain value) ""))))
    (error `((status . "failed") (error . ,(error-message-string failure))))))

(defun magent-workflow--close (params)
  "Run the clean-up of the Workflow in PARAMS, which has answered."
  (magent-action-invocation-unwind (magent-workflow--invocation params))
  nil)

(defun magent-workflow--end (params)
  "End the slash command in PARAMS, which the daemon is done with."
  (let-alist params
    (when-let* ((invocation (magent-action-invocation-for .handle)))
      (magent-action-invocation-finish
       invocation (magent-action-invocation-outcome (intern .status) .text)))))

(magent-serve "_magent/workflow/start" #'magent-workflow--start)
(magent-serve "_magent/workflow/resume" #'magent-workflow--resume)
(magent-serve-async "_magent/workflow/callback" #'magent-workflow--callback)
(magent-serve "_magent/workflow/close" #'magent-workflow--close)
(magent-serve "_magent/workflow/end" #'magent-workflow--end)

(provide 'magent-workflow)
;;; magent-workflow.el ends here
