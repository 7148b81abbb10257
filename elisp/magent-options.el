;;; magent-options.el --- Settings that Emacs can override -*- lexical-binding: t -*-

;;; Commentary:

;; Each option here stands for the key of the same name in config.toml.  It is
;; sent with a request only once the user has set it, and not to `default'.

;;; Code:

(require 'magent-defaults)

(defvar magent-options--types nil "Alist of each option and its Custom type.")

(defun magent-options--initialize (symbol standard)
  "Give SYMBOL its STANDARD value unless the user was first, and watch it."
  (unless (get-variable-watchers symbol)
    (put symbol 'magent-set (list (or (default-boundp symbol) (get symbol 'saved-value))))
    (custom-initialize-default symbol standard)
    ;; Emacs would search every symbol for aliases, which is most of Magent's time to load.
    (let ((obarray (obarray-make 1)))
      (add-variable-watcher symbol #'magent-options--note))))

(defun magent-options--note (symbol _value operation _buffer)
  "Note the OPERATION on SYMBOL, since its value may equal the default.
The property `magent-set' is a stack, with an entry for each binding."
  (let ((stack (get symbol 'magent-set)))
    (put symbol 'magent-set (cond ((eq operation 'let) (cons t stack))
                                  ((eq operation 'unlet) (cdr stack))
                                  (t (cons t (cdr stack)))))))

(defmacro magent-options--define (&rest rows)
  "Define an option for each of ROWS, which look like (SYMBOL TYPE DOC)."
  (declare (indent 0))
  `(progn
     (setq magent-options--types ',(mapcar (lambda (row) (cons (car row) (cadr row))) rows))
     ,@(mapcar (lambda (row)
                 `(defcustom ,(car row) (copy-tree (alist-get ',(car row) magent-defaults))
                    ,(concat (nth 2 row) "\nUntil you set it, config.toml decides.")
                    :type '(choice (const :tag "As in config.toml" default) ,(cadr row))
                    :initialize #'magent-options--initialize
                    :risky t
                    :group 'magent))
               rows)))

(magent-options--define
  (magent-model (choice (const nil) string)
    "The model for new sessions, as PROVIDER/MODEL.")
  (magent-default-agent string "The agent that a new session starts with.")
  (magent-default-effort string "Reasoning effort, from \"minimal\" to \"xhigh\".")
  (magent-request-timeout number "Seconds of silence after which a model has failed.")
  (magent-spending-limit (choice (const nil) number)
    "The most that one session may cost, in US dollars.")
  (magent-max-sampling-requests natnum "The most model requests in one turn.")
  (magent-generate-titles boolean "Non-nil means have the model name each session.")
  (magent-bypass-permission boolean "Non-nil means run tools unasked, but for the eval tools.")
  (magent-enable-tools (repeat (choice symbol string))
    "The permission keys whose tools are offered.")
  (magent-enable-audit-log boolean "Non-nil means keep the audit log.")
  (magent-bash-timeout number "Seconds that a command may run.")
  (magent-grep-max-matches natnum "The most matches that one search returns.")
  (magent-emacs-eval-timeout number "Seconds that a form may take.")
  (magent-emacs-read-max-characters natnum "The longest answer of the emacs_read tool.")
  (magent-child-agent-max-depth natnum "How many levels of child agents there may be.")
  (magent-max-live-children natnum "How many child agents of a session may run at once.")
  (magent-web-search-source string
    "Where to search the web.
Bing's feed, the usual source, is for personal, non-commercial use only.")
  (magent-action-process-timeout number "Seconds that a process Step may run.")
  (magent-action-step-output-max-chars natnum "The most output of a Step that is stored.")
  (magent-doctor-total-timeout number "Seconds that Doctor's probes may take in all, or 0.")
  (magent-doctor-probe-timeout number "Seconds that one probe may take, or 0.")
  (magent-doctor-process-timeout number "Seconds that a probe's process may take, or 0.")
  (magent-doctor-max-probe-chars natnum "The most characters from one probe.")
  (magent-doctor-max-diagnostic-chars natnum "The most characters from all probes.")
  (magent-doctor-source-context-max-chars natnum "The most characters of source near point.")
  (magent-doctor-log-max-lines natnum "The most lines from each log.")
  (magent-system-prompt (choice (const nil) string)
    "The first layer of the system message, or nil for Magent's own.")
  (magent-project-instruction-file-names (repeat string) "Names of instruction files.")
  (magent-project-instructions-max-bytes (choice natnum (const nil))
    "The most bytes of project instructions, or nil for none.")
  (magent-skill-directories (repeat directory) "More folders that hold skills.")
  (magent-capability-directories (repeat directory) "More folders that hold capabilities.")
  (magent-enable-capabilities boolean "Non-nil means choose skills by context.")
  (magent-disabled-capabilities (repeat string) "Capabilities that are never chosen.")
  (magent-disabled-capability-families (repeat string) "Families that are never chosen.")
  (magent-capability-max-active natnum "The most capabilities in one turn."))

(defun magent-options-overrides ()
  "Return the options that the user set, as an alist of config.toml keys."
  (let (overrides)
    (dolist (option magent-options--types overrides)
      (let* ((symbol (car option))
             (value (and (magent-options--set-p symbol)
                         (magent-options--json (symbol-value symbol) (cdr option)))))
        (when value
          (push (cons (intern (string-replace "-" "_" (substring (symbol-name symbol) 7))) value)
                overrides))))))

(defun magent-options--set-p (symbol)
  "Return non-nil if the user has set SYMBOL, or changed its list in place."
  (and (not (eq (symbol-value symbol) 'default))
       (or (car (get symbol 'magent-set))
           (not (equal (symbol-value symbol) (alist-get symbol magent-defaults))))))

(defun magent-options--json (value type)
  "Return the JSON form of VALUE, which is of the Custom TYPE.  Nil means unset."
  (cond ((eq type 'boolean) (if value t :false))
        ((eq (car-safe type) 'repeat)
         (vconcat (mapcar (lambda (one) (magent-options--json one (cadr type))) value)))
        ((equal type '(choice natnum (const nil))) (or value 0))
        ((eq type 'directory) (expand-file-name value))
        ((and value (symbolp value)) (symbol-name value))
        (t value)))

(provide 'magent-options)
;;; magent-options.el ends here
