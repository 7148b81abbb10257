;;; magent-relay.el --- Make the daemon's requests through gptel -*- lexical-binding: t -*-

;;; Commentary:

;; For backends of a type that the daemon does not know.  The daemon starts one
;; request, then keeps asking for what has arrived.  gptel runs no tool and
;; sends no second request.

;;; Code:

(require 'cl-lib)
(require 'magent-gptel)

(defvar gptel--known-tools)
(defvar gptel-max-tokens)
(defvar gptel-prompt-prefix-alist)
(defvar gptel-response-prefix-alist)
(declare-function gptel-abort "ext:gptel-request")
(declare-function gptel-fsm-handlers "ext:gptel-request" t t)
(declare-function gptel-fsm-info "ext:gptel-request" t t)
(declare-function gptel-make-fsm "ext:gptel-request" t t)
(declare-function gptel-make-tool "ext:gptel-request")
(declare-function gptel-request "ext:gptel-request" t t)

(defconst magent-relay--patience 30
  "Seconds after which a request that the daemon no longer asks about is ended.")

(cl-defstruct (magent-relay--request (:constructor magent-relay--request) (:copier nil))
  id buffer text reasoning end answer timer)

(defvar magent-relay--requests (make-hash-table :test #'equal))

(defun magent-relay--start (params)
  "Send the request that PARAMS describe."
  (let-alist params
    (let* ((choice (magent-gptel-find .backend .model))
           (request (magent-relay--request :id .id :buffer (generate-new-buffer " *magent-relay*")))
           (finish (lambda (fsm)        ; from a timer, once gptel has tidied up
                     (run-at-time 0 nil #'magent-relay--finish
                                  request (gptel-fsm-info fsm) (magent-relay--calls fsm))))
           (gptel-prompt-prefix-alist nil)
           (gptel-response-prefix-alist nil))
      (puthash .id request magent-relay--requests)
      (magent-relay--expect request)
      (with-current-buffer (magent-relay--request-buffer request)
        (setq-local default-directory temporary-file-directory ; curl must run on this host
                    gptel-backend (car choice)
                    gptel-model (cdr choice)
                    gptel-tools (mapcar #'magent-relay--tool (magent-relay--parse .tools))
                    gptel-temperature .temperature
                    gptel--request-params (magent-relay--parse .params)
                    gptel--num-messages-to-send nil
                    gptel-use-tools t
                    gptel-use-context nil
                    gptel-track-response t
                    gptel-track-media nil
                    gptel-include-reasoning t
                    gptel-max-tokens (or .max_tokens gptel-max-tokens)
                    gptel-stream t)
        (gptel-request (mapcar #'magent-relay--entry .history)
                       :system .system
                       :stream t
                       :callback (lambda (response _info) (magent-relay--hear request response))
                       :fsm (gptel-make-fsm
                             :handlers `(,(assq 'WAIT (gptel-fsm-handlers (gptel-make-fsm)))
                                         (TOOL ,finish) (DONE ,finish) (ERRS ,finish)))))
      t)))

(defun magent-relay--parse (json)
  "Return the value of JSON in the form that gptel uses."
  (json-parse-string json :object-type 'plist :false-object :json-false))

(defun magent-relay--tool (spec)
  "Return a gptel tool for the JSON schema in SPEC.  It is never run."
  (let ((schema (plist-get spec :parameters))
        (gptel--known-tools nil))       ; keep it out of the user's own list
    (gptel-make-tool
     :name (plist-get spec :name)
     :description (plist-get spec :description)
     :function #'ignore
     :args (cl-loop for (key property) on (plist-get schema :properties) by #'cddr
                    for name = (substring (symbol-name key) 1)
                    collect `( :name ,name ,@property
                               :optional ,(not (seq-contains-p (plist-get schema :required)
                                                               name)))))))

(defun magent-relay--entry (entry)
  "Return the history ENTRY as `gptel-request' takes it."
  (let-alist entry
    (cond (.prompt (cons 'prompt .prompt))
          (.response (cons 'response .response))
          (t (list 'tool :name .name :id .id :args (magent-relay--parse .arguments)
                   :result .result)))))

(defun magent-relay--hear (request response)
  "Add gptel's RESPONSE to what has arrived for REQUEST."
  (pcase response
    ((pred stringp) (push response (magent-relay--request-text request)))
    (`(reasoning . ,(and (pred stringp) text))
     (push text (magent-relay--request-reasoning request))))
  (magent-relay--deliver request))

(defun magent-relay--finish (request info calls)
  "Note that REQUEST ended with gptel's INFO and the tool CALLS."
  (let ((failure (plist-get info :error))
        (status (plist-get info :http-status))
        (reason (plist-get info :stop-reason)))
    (setf (magent-relay--request-end request)
          `((done . t)
            (status . ,(if (stringp status) (string-to-number status) :null))
            (error . ,(cond ((not failure) :null)
                            ((ignore-errors (and (consp failure) (magent-gptel-json failure))))
                            (t (format "%s" failure))))
            (stop_reason . ,(if (stringp reason) reason :null))
            (tokens . ,(cl-loop for (key count) on (plist-get info :tokens) by #'cddr
                                when (natnump count)
                                collect (cons (intern (substring (symbol-name key) 1)) count)))
            (calls . ,(vconcat (mapcar #'magent-relay--call calls)))))
    (magent-relay--deliver request)))

(defun magent-relay--calls (fsm)
  "Return the tool calls of FSM, in the order in which the model made them.
gptel lists those of some formats backwards, so their ids are looked up in
the response itself."
  (let* ((process (car (seq-find (lambda (entry) (eq (cadr entry) fsm))
                                 (bound-and-true-p gptel--request-alist))))
         (response (if (processp process)
                       (with-current-buffer (process-buffer process) (buffer-string))
                     "")))
    (seq-sort-by (lambda (call) (or (string-search (format "%S" (plist-get call :id)) response) 0))
                 #'< (plist-get (gptel-fsm-info fsm) :tool-use))))

(defun magent-relay--call (call)
  "Return gptel's tool CALL for the daemon.  gptel reads a null argument as nil."
  `((id . ,(or (plist-get call :id) ""))
    (name . ,(or (plist-get call :name) ""))
    (arguments . ,(magent-gptel-json (cl-loop for (key value) on (plist-get call :args) by #'cddr
                                              when value append (list key value))))))

(defun magent-relay--next (params answer)
  "Give ANSWER the news of the request in PARAMS, as soon as there is any."
  (let ((request (or (gethash (alist-get 'id params) magent-relay--requests)
                     (magent-serve-refuse "editor_gone" "Emacs has lost this request"))))
    (cancel-timer (magent-relay--request-timer request))
    (setf (magent-relay--request-answer request) answer)
    (magent-relay--deliver request)
    (lambda () (magent-relay--close request))))

(defun magent-relay--deliver (request)
  "Send what has arrived for REQUEST, if the daemon is waiting for it."
  (pcase-let (((cl-struct magent-relay--request answer text reasoning end) request))
    (when (and answer (or text reasoning end))
      (setf (magent-relay--request-answer request) nil
            (magent-relay--request-text request) nil
            (magent-relay--request-reasoning request) nil)
      (if end (magent-relay--close request) (magent-relay--expect request))
      (funcall answer `((text . ,(apply #'concat (reverse text)))
                        (reasoning . ,(apply #'concat (reverse reasoning)))
                        ,@end)))))

(defun magent-relay--expect (request)
  "End REQUEST unless the daemon soon asks about it."
  (setf (magent-relay--request-timer request)
        (run-at-time magent-relay--patience nil #'magent-relay--close request)))

(defun magent-relay--close (request)
  "Stop REQUEST if it is still running, and forget it."
  (remhash (magent-relay--request-id request) magent-relay--requests)
  (setf (magent-relay--request-answer request) nil)
  (let ((buffer (magent-relay--request-buffer request))
        (inhibit-message t))
    (when (buffer-live-p buffer)
      (gptel-abort buffer)
      (kill-buffer buffer))))

(magent-serve "_magent/relay/start" #'magent-relay--start)
(magent-serve-async "_magent/relay/next" #'magent-relay--next)

(provide 'magent-relay)
;;; magent-relay.el ends here
