;;; magent-action-invocation.el --- One run of an Action, in Emacs -*- lexical-binding: t -*-

;;; Commentary:

;; The daemon runs each invocation.  Emacs keeps its generator, and ends that
;; exactly once: the result is claimed first, and clean-up can only fail it.

;;; Code:

(require 'cl-lib)
(require 'generator)
(require 'magent-action-registry)
(require 'magent-session)

(cl-defstruct (magent-action-invocation (:constructor magent-action-invocation--create)
                                        (:copier nil))
  "One run of an Action.
SESSION, RUNTIME-SESSION and PARENT-SESSION are opaque handles.  STATUS is
`running', `completed', `failed' or `cancelled'."
  id spec (argument "") raw-input options interactive-p request-context resource-blocks
  origin-buffer origin-directory origin-scope scope session runtime-session parent-session
  (status 'running) result on-complete observer approval-provider
  ;; The Workflow: its generator, its open Step, and what stops that Step.
  -iterator -step -stop-step -executing)

(cl-defstruct (magent-execution-result (:constructor magent-execution-result-create)
                                       (:copier nil))
  "How an agent Step or an invocation ended."
  status content error metadata)

(defun magent-execution-result-success-p (result)
  "Return non-nil if RESULT is that of a success."
  (eq (magent-execution-result-status result) 'completed))

(defun magent-execution-result-content-string (result)
  "Return RESULT's text: its content, or else its error."
  (or (magent-execution-result-content result) (magent-execution-result-error result) ""))

(defun magent-action-invocation-outcome (status text &rest metadata)
  "Return a result with STATUS and the plist METADATA.  TEXT is content or error."
  (let ((success (eq status 'completed)))
    (magent-execution-result-create :status status :metadata metadata
                                    :content (and success text) :error (and (not success) text))))

(defvar magent-action-invocation--running nil "The open invocations, newest first.")
(defvar magent-action-invocation--observed nil
  "Those with an observer, until wound up: their last events may trail their end.")

(defun magent-action-invocation-open (&rest slots)
  "Return a running invocation that has SLOTS."
  (let ((invocation (apply #'magent-action-invocation--create slots)))
    (when (magent-action-invocation-observer invocation)
      (push invocation magent-action-invocation--observed))
    (car (push invocation magent-action-invocation--running))))

(defun magent-action-invocation--observe (event)
  "Give EVENT to the observer of its invocation."
  (let-alist event
    (when-let* ((invocation (cl-find .handle magent-action-invocation--observed
                                     :key #'magent-action-invocation-id :test #'equal)))
      (funcall (magent-action-invocation-observer invocation)
               (if .text
                   (list :type 'progress :text .text)
                 (list :type 'step :label .label :kind (intern .kind) :status (intern .status)))))))

(magent-serve "_magent/action/event" #'magent-action-invocation--observe)

(defun magent-action-invocation-for (id)
  "Return the open invocation that has ID, or nil."
  (cl-find id magent-action-invocation--running :key #'magent-action-invocation-id :test #'equal))

(defun magent-action-invocation-running-p (invocation)
  "Return non-nil if INVOCATION has no result yet."
  (eq (magent-action-invocation-status invocation) 'running))

(defun magent-action-invocation-at-origin (invocation function)
  "Call FUNCTION in the buffer and the folder that INVOCATION came from."
  (let ((buffer (magent-action-invocation-origin-buffer invocation)))
    (with-current-buffer (if (buffer-live-p buffer) buffer (get-buffer-create " *magent-action*"))
      (let ((default-directory (magent-action-invocation-origin-directory invocation)))
        (funcall function)))))

;;;; Ending

(defun magent-action-invocation-unwind (invocation)
  "Stop INVOCATION's open Step, then run its Workflow's clean-up, once each."
  (let ((stop (magent-action-invocation--stop-step invocation))
        (iterator (magent-action-invocation--iterator invocation)))
    (setf (magent-action-invocation--stop-step invocation) nil
          (magent-action-invocation--iterator invocation) nil)
    (magent-action-invocation-at-origin
     invocation
     (lambda ()
       (unwind-protect (when stop (funcall stop))
         (when iterator (iter-close iterator)))))))

(defun magent-action-invocation-finish (invocation result)
  "End INVOCATION with RESULT, unless it has ended."
  (when (magent-action-invocation-running-p invocation)
    (setf (magent-action-invocation-status invocation) (magent-execution-result-status result)
          (magent-action-invocation-result invocation) result)
    (setq magent-action-invocation--running (delq invocation magent-action-invocation--running))
    (run-at-time 0 nil #'magent-action-invocation--wind-up invocation)))

(defun magent-action-invocation--wind-up (invocation)
  "Clean up after INVOCATION and report its result."
  (if (magent-action-invocation--executing invocation) ; say, at a prompt of its own
      (run-at-time 0.05 nil #'magent-action-invocation--wind-up invocation)
    (setq magent-action-invocation--observed (delq invocation magent-action-invocation--observed))
    (condition-case failure
        (magent-action-invocation-unwind invocation)
      ((error quit)
       (message "Magent: the clean-up of %s failed: %s"
                (magent-action-spec-name (magent-action-invocation-spec invocation))
                (error-message-string failure))))
    (when-let* ((report (magent-action-invocation-on-complete invocation)))
      (funcall report (magent-action-invocation-status invocation)
               (magent-action-invocation-result invocation)))))

(defun magent-action-invocation--disconnected ()
  "End each Workflow, since the daemon has ended its invocation."
  (dolist (invocation (seq-filter #'magent-action-invocation--iterator
                                  magent-action-invocation--running))
    (magent-action-invocation-finish
     invocation (magent-action-invocation-outcome 'failed "The connection to Magent was lost"))))

(add-hook 'magent-connection-closed-hook #'magent-action-invocation--disconnected)

;;;; For Workflows and users

(defun magent-action-progress (invocation message)
  "Tell the user MESSAGE about INVOCATION.  It is not stored."
  (magent-connection-notify
   "_magent/action/progress"
   `((handle . ,(magent-action-invocation-id invocation)) (text . ,message))))

;;;###autoload
(defun magent-action-cancel (&optional invocation-or-session-id reason)
  "Cancel INVOCATION-OR-SESSION-ID, giving REASON as its error.
Without one, cancel the running Action, or ask which if there are several."
  (interactive)
  (let* ((target (or invocation-or-session-id (magent-action-invocation--read)))
         (invocation (and (not (stringp target)) target))
         (params `((id . ,(if invocation (magent-action-invocation-id invocation) target))))
         (chat (and invocation (magent-action-invocation-runtime-session invocation))))
    (when invocation
      (magent-action-invocation-finish
       invocation (magent-action-invocation-outcome 'cancelled reason)))
    (if (magent-session-p chat)
        (magent-session-notify chat "_magent/action/cancel" params)
      (magent-connection-notify "_magent/action/cancel" params))))

(defun magent-action-invocation--read ()
  "Return a running invocation, asking for it if need be."
  (pcase magent-action-invocation--running
    ('nil (user-error "No Action is running"))
    (`(,only) only)
    (all (let ((choices (mapcar (lambda (each)
                                  (cons (format "%s (%s)" (magent-action-invocation-raw-input each)
                                                (magent-action-invocation-id each))
                                        each))
                                all)))
           (cdr (assoc (completing-read "Cancel Action: " choices nil t) choices))))))

(provide 'magent-action-invocation)
;;; magent-action-invocation.el ends here
