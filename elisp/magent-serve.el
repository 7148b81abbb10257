;;; magent-serve.el --- Answer the daemon's requests -*- lexical-binding: t -*-

;;; Commentary:

;; Handlers run from timers of their own, outside the connection's drain, so
;; they may wait, prompt, or call the daemon.  Each request gets one answer,
;; even if its handler fails or the user quits it.
;;
;; The method `_magent/NAME/...' loads the library magent-NAME on demand.

;;; Code:

(define-error 'magent-serve-refusal "Refused")

(defvar magent-serve--handlers (make-hash-table :test #'equal))
(defvar magent-serve--running (make-hash-table :test #'equal)
  "The function that cancels each unanswered request, by id.")

(defun magent-serve (method function)
  "Answer METHOD with what FUNCTION returns for its parameters."
  (magent-serve-async method (lambda (params answer) (funcall answer (funcall function params)) nil)))

(defun magent-serve-async (method function)
  "Have FUNCTION answer METHOD when it is ready.
It gets the parameters and a function ANSWER, which takes the result, or nil
and a `magent-serve-failure'.  It may return a function that cancels it."
  (puthash method function magent-serve--handlers))

(defun magent-serve-refuse (code format &rest arguments)
  "Fail the request with the tag CODE and a message from FORMAT and ARGUMENTS."
  (signal 'magent-serve-refusal (list (apply #'format format arguments) code)))

(defun magent-serve-failure (message &optional code)
  "Return a JSON-RPC error that holds MESSAGE and the tag CODE."
  `((code . -32603) (message . ,message) ,@(and code `((data (code . ,code))))))

(defun magent-serve-dispatch (method id params respond)
  "Start on METHOD with PARAMS, or return nil if nothing serves it.
RESPOND gets ID, the result and the failure.  A notification has no ID."
  (when (string-match "\\`_magent/\\([a-z-]+\\)" method)
    (require (intern (concat "magent-" (match-string 1 method))) nil t))
  (if (equal method "$/cancel_request")
      (magent-serve--cancel (alist-get 'requestId params))
    (when-let* ((handler (gethash method magent-serve--handlers)))
      (when id (puthash id #'ignore magent-serve--running))
      (run-at-time 0 nil #'magent-serve--run handler id params respond))))

(defun magent-serve--run (handler id params respond)
  "Call HANDLER with PARAMS, unless ID was cancelled.  Give RESPOND its answer."
  (let ((answer (lambda (result &optional failure)
                  (when (gethash id magent-serve--running)
                    (funcall respond id result failure)
                    (remhash id magent-serve--running)))))
    (when (or (not id) (gethash id magent-serve--running))
      (condition-case failure
          (let* ((inhibit-quit nil)     ; timers inhibit it, and C-g must work
                 (cancel (funcall handler params answer)))
            (when (and (functionp cancel) (gethash id magent-serve--running))
              (puthash id cancel magent-serve--running)))
        (magent-serve-refusal (funcall answer nil (apply #'magent-serve-failure (cdr failure))))
        (quit (funcall answer nil (magent-serve-failure "The user quit this in Emacs" "quit")))
        (error (funcall answer nil (magent-serve-failure (error-message-string failure))))))))

(defun magent-serve--cancel (id)
  "Stop working on the request ID.  Return nil if it is not one of ours."
  (when-let* ((cancel (gethash id magent-serve--running)))
    (remhash id magent-serve--running)
    (run-at-time 0 nil cancel)))

(defun magent-serve-cancel-all ()
  "Stop working on every request."
  (maphash (lambda (id _cancel) (magent-serve--cancel id)) magent-serve--running))

(provide 'magent-serve)
;;; magent-serve.el ends here
