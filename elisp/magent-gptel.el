;;; magent-gptel.el --- Use the models that gptel knows -*- lexical-binding: t -*-

;;; Commentary:

;; The daemon asks for a backend's address, headers and curl options, and then
;; speaks to the provider itself.  A backend whose format it does not know is
;; relayed, by magent-relay.el.

;;; Code:

(require 'magent-json)
(require 'magent-serve)

(defvar gptel-backend)
(defvar gptel-curl-extra-args)
(defvar gptel-model)
(defvar gptel-proxy)
(defvar gptel-use-curl)
(declare-function gptel-backend-curl-args "ext:gptel-request" t t)
(declare-function gptel-backend-header "ext:gptel-request" t t)
(declare-function gptel-backend-models "ext:gptel-request" t t)
(declare-function gptel-backend-name "ext:gptel-request" t t)
(declare-function gptel-backend-request-params "ext:gptel-request" t t)
(declare-function gptel-backend-url "ext:gptel-request" t t)
(declare-function gptel-fsm-info "ext:gptel-request" t t)
(declare-function gptel-get-backend "ext:gptel-request")
(declare-function gptel-request "ext:gptel-request" t t)

(defconst magent-gptel--native-types
  '( gptel-openai gptel-openai-responses gptel-deepseek
     gptel-anthropic gptel-gemini gptel-ollama
     gptel-bedrock gptel--gh gptel-openai-oauth)
  "The backends whose formats the daemon speaks.  Their subtypes are not included.")

(defun magent-gptel-models ()
  "Return a vector that names the models of gptel's backend, the current one first."
  (vconcat
   (when-let* ((backend (default-value 'gptel-backend)))
     (let ((current (magent-gptel--current-model backend)))
       (mapcar (lambda (model) (format "%s:%s" (gptel-backend-name backend) model))
               (cons current (remq current (gptel-backend-models backend))))))))

(defun magent-gptel-find (backend-name model-name)
  "Return (BACKEND . MODEL) for BACKEND-NAME and MODEL-NAME, or refuse."
  (unless (require 'gptel nil t)
    (magent-serve-refuse "settings" "This Emacs does not have gptel"))
  (let ((backend (gptel-get-backend backend-name))
        (model (intern model-name)))
    (unless (memq model (gptel-backend-models backend))
      (magent-serve-refuse "settings" "The gptel backend %s has no model %s" backend-name model))
    (cons backend model)))

(defun magent-gptel-json (plist)
  "Return gptel's PLIST as JSON."
  (decode-coding-string (json-serialize plist :false-object :json-false) 'utf-8))

(defun magent-gptel--current-model (backend)
  "Return the model of BACKEND that gptel would use."
  (let ((model (intern (format "%s" (default-value 'gptel-model))))
        (models (gptel-backend-models backend)))
    (if (memq model models) model (car models))))

(defun magent-gptel--export (params)
  "Describe the model that PARAMS name, or else gptel's current one."
  (let-alist params
    (cond (.backend (magent-gptel--describe (magent-gptel-find .backend .model)))
          ((not (require 'gptel nil t)) :null)
          ((default-value 'gptel-backend)
           (let ((backend (default-value 'gptel-backend)))
             (magent-gptel--describe (cons backend (magent-gptel--current-model backend)))))
          ;; With no backend chosen gptel falls back on one, which counts if it has a key.
          (t (or (ignore-errors (magent-gptel--describe (magent-gptel--fallback))) :null)))))

(defun magent-gptel--fallback ()
  "Return the (BACKEND . MODEL) that gptel picks by itself.  Nothing is sent."
  (let* ((gptel-backend nil)
         (gptel-model (default-value 'gptel-model))
         (info (with-temp-buffer (gptel-fsm-info (gptel-request "-" :dry-run t)))))
    (cons (plist-get info :backend) (plist-get info :model))))

(defun magent-gptel--describe (choice)
  "Return all that the daemon needs to use CHOICE, which is (BACKEND . MODEL)."
  (pcase-let* ((`(,backend . ,model) choice)
               (capabilities (get model :capabilities)))
    `((name . ,(gptel-backend-name backend))
      (type . ,(symbol-name (type-of backend)))
      (model . ,(symbol-name model))
      (context_window . ,(or (get model :context-window) :null))
      (input_cost . ,(or (get model :input-cost) :null))
      (output_cost . ,(or (get model :output-cost) :null))
      (images . ,(if capabilities (magent-json-boolean (memq 'media capabilities)) :null))
      ,@(and (memq (type-of backend) magent-gptel--native-types)
             (magent-gptel--address backend model)))))

(defun magent-gptel--curl (backend)
  "Return curl and the options that BACKEND needs it for, or nil if it needs none."
  (when-let* ((options
               (append gptel-curl-extra-args
                       (let ((own (gptel-backend-curl-args backend)))
                         (if (functionp own) (funcall own) own))
                       (unless (member gptel-proxy '(nil ""))
                         (list "--proxy" gptel-proxy "--proxy-negotiate" "--proxy-user" ":")))))
    (let ((program (if (stringp gptel-use-curl) gptel-use-curl "curl")))
      (cons (or (executable-find program) program) options))))

(defun magent-gptel--address (backend model)
  "Return the address, headers and parameters of a request to MODEL of BACKEND."
  (with-temp-buffer
    (let* ((gptel-backend backend)
           (gptel-model model)
           (default-directory temporary-file-directory) ; credentials come from this host
           (resolve (lambda (value)
                      (cond ((not (functionp value)) value)
                            ((eql (cdr (func-arity value)) 0) (funcall value))
                            (t (funcall value (list :backend backend :model model)))))))
      `((url . ,(funcall resolve (gptel-backend-url backend)))
        (headers . ,(mapcar (lambda (header) (cons (intern (car header)) (cdr header)))
                            (funcall resolve (gptel-backend-header backend))))
        (curl . ,(vconcat (magent-gptel--curl backend)))
        (params . ,(vector (magent-gptel-json (gptel-backend-request-params backend))
                           (magent-gptel-json (get model :request-params))))))))

(magent-serve "_magent/gptel/export" #'magent-gptel--export)

(provide 'magent-gptel)
;;; magent-gptel.el ends here
