;;; magent-doctor.el --- Doctor, and the API for its probes -*- lexical-binding: t -*-

;;; Commentary:

;; The daemon runs Doctor: it asks here for each probe's data, redacts that,
;; and sends one request without tools.  Probes are trusted Lisp.

;;; Code:

(require 'cl-lib)
(require 'let-alist)
(require 'magent-action)
(require 'magent-context)
(require 'magent-json)
(require 'magent-probes)
(require 'magent-secrets)
(require 'magent-serve)

(defconst magent-doctor--max-depth 24)
(defconst magent-doctor--max-output 50000 "The most characters kept of a process's output.")

(defvar magent-doctor--probes nil "Alist from each probe's id to its plist.")

;;;###autoload
(defun magent-action-run-doctor (&optional select)
  "Check Magent, Emacs and this project, and diagnose what is wrong.
With SELECT, or a prefix argument, choose the probes first."
  (interactive "P")
  ;; Even finding a remote buffer's project would ask its host, which may be what is wrong.
  (let* ((remote (or (file-remote-p default-directory)
                     (and magent-session-current
                          (file-remote-p (magent-session-directory magent-session-current)))))
         (default-directory (if remote (magent-daemon-local-directory) default-directory))
         (magent-session-current (and (not remote) magent-session-current)))
    (magent-action-run "doctor" :argument (if select "select" ""))))

;;;###autoload
(cl-defun magent-doctor-register-probe
    (id &key description predicate collector timeout data-categories required manual-only)
  "Register the probe ID, in place of any with that id.  Return the id.
PREDICATE, given the invocation, says whether it applies.  COLLECTOR, given
the invocation and a state for `magent-doctor-run-process', returns plain
data: strings, numbers, symbols, lists, vectors, alists, plists and hash
tables.  Both run in the origin buffer and must change nothing.
TIMEOUT is in seconds.  DESCRIPTION and DATA-CATEGORIES are shown to the
user.  A REQUIRED probe cannot be left out, and a MANUAL-ONLY one runs only
if the user chooses it."
  (let ((id (format "%s" id))
        (case-fold-search nil))
    (unless (string-match-p "\\`[a-z][a-z0-9_-]\\{0,63\\}\\'" id)
      (error "A probe's id is up to 64 of a-z, 0-9, _ and -, starting with a letter: %s" id))
    (unless (and (functionp collector) (or (not predicate) (functionp predicate)))
      (error "The probe %s needs a function as :collector, and as any :predicate" id))
    (unless (or (not timeout) (and (numberp timeout) (>= timeout 0)))
      (error "The :timeout of the probe %s must be a number of seconds" id))
    (setf (alist-get id magent-doctor--probes nil nil #'equal)
          (list :id id :description (format "%s" (or description id)) :predicate predicate
                :collector collector :timeout timeout :data-categories (ensure-list data-categories)
                :required required :manual-only manual-only))
    id))

;;;###autoload
(defun magent-doctor-list-probes ()
  "Return the plist of each probe that lives in Emacs, in the order of their ids."
  (seq-sort-by (lambda (probe) (plist-get probe :id)) #'string<
               (mapcar #'cdr magent-doctor--probes)))

(defun magent-doctor-run-process (state program args &optional timeout directory)
  "Run PROGRAM with ARGS on this host, for the probe that was given STATE.
Stop it after TIMEOUT seconds.  DIRECTORY defaults to the project's.
Return an alist of `program', `exit-code' and `output'."
  (let ((default-directory (file-name-as-directory (or directory (alist-get 'directory state))))
        (seconds (or timeout (alist-get 'process_timeout state)))
        (start (float-time))
        (output "")
        (ended nil))
    (when (file-remote-p default-directory)
      (error "Doctor runs nothing in a remote folder"))
    (let ((process (make-process
                    :name "magent-doctor" :command (cons program args) :noquery t
                    :connection-type 'pipe :coding 'utf-8
                    :sentinel (lambda (&rest _) (setq ended t))
                    :filter (lambda (_process text)
                              (when (length< output magent-doctor--max-output)
                                (setq output (concat output text)))))))
      (unwind-protect
          (progn
            (ignore-errors (process-send-eof process))
            (while (not ended)
              (when (< 0 seconds (- (float-time) start))
                (error "%s took over %s s" program seconds))
              (accept-process-output nil 0.01))
            `((program . ,program) (exit-code . ,(process-exit-status process)) (output . ,output)))
        (delete-process process)))))

;;;; Plain data

(defun magent-doctor--plain (value mask depth)
  "Return VALUE, which is DEPTH deep, as JSON takes it.
Pass its strings through MASK.  Refuse anything live or circular."
  (cl-labels ((plain (each) (magent-doctor--plain each mask (1+ depth)))
              (object (pairs)
                (let ((table (make-hash-table :test #'equal)))
                  (pcase-dolist (`(,key . ,each) pairs)
                    (puthash (plain (string-remove-prefix ":" (format "%s" key))) (plain each) table))
                  table))
              (refuse (what) (magent-serve-refuse "unsafe_data" "It returned %s." what)))
    (cond ((> depth magent-doctor--max-depth) (refuse "circular or deeply nested data"))
          ((not value) :null)
          ((or (memq value '(t :null :false)) (numberp value)) value)
          ((or (stringp value) (symbolp value)) (funcall mask (format "%s" value)))
          ((hash-table-p value)
           (object (cl-loop for key being the hash-keys of value using (hash-values each)
                            collect (cons key each))))
          ((or (functionp value) (not (or (vectorp value) (consp value))))
           (refuse (format "a live %s" (type-of value))))
          ((and (consp value) (not (proper-list-p value)))
           (vector (plain (car value)) (plain (cdr value))))
          ((and (plistp value) (keywordp (car value)))
           (object (cl-loop for (key each) on value by #'cddr collect (cons key each))))
          ((and (consp value) (magent-doctor--alist-p value)) (object value))
          (t (vconcat (mapcar #'plain value))))))

(defun magent-doctor--alist-p (list)
  "Return non-nil if LIST maps distinct names to values."
  (and (seq-every-p (lambda (each)
                      (and (consp each) (not (keywordp (car each)))
                           (or (symbolp (car each)) (stringp (car each)))))
                    list)
       (length= (delete-dups (mapcar #'car list)) (length list))))

;;;; Serving the daemon

(defun magent-doctor--visit (visit function)
  "Call FUNCTION with the invocation for VISIT, in its origin buffer."
  (let-alist visit
    (with-current-buffer (or (and .buffer (get-buffer .buffer)) (magent-context-buffer)
                             (current-buffer))
      (let* ((known (magent-action-invocation-for .handle))
             ;; Emacs has none for a slash command that runs in the daemon.
             (invocation (or known (magent-action-invocation-open
                                    :id .handle :origin-buffer (current-buffer)
                                    :origin-directory (file-name-as-directory .directory))))
             (inhibit-interaction t))
        (unwind-protect (save-excursion (funcall function invocation))
          (unless known
            (magent-action-invocation-finish invocation
                                             (magent-action-invocation-outcome 'completed ""))))))))

(defun magent-doctor--serve-probes (params)
  "Describe the probes that apply to the visit in PARAMS."
  (magent-doctor--visit
   (alist-get 'visit params)
   (lambda (invocation)
     (vconcat
      (cl-loop for probe in (magent-doctor-list-probes)
               when (ignore-errors (funcall (or (plist-get probe :predicate) #'always) invocation))
               collect `((id . ,(plist-get probe :id))
                         (description . ,(plist-get probe :description))
                         (categories . ,(vconcat (mapcar (apply-partially #'format "%s")
                                                         (plist-get probe :data-categories))))
                         (required . ,(magent-json-boolean (plist-get probe :required)))
                         (manual_only . ,(magent-json-boolean (plist-get probe :manual-only)))
                         (timeout . ,(or (plist-get probe :timeout) :null))))))))

(defun magent-doctor--serve-choose (params)
  "Ask the user which of the probes in PARAMS to run."
  (let* ((probes (alist-get 'probes params))
         (ids (lambda (some) (mapcar (lambda (probe) (alist-get 'id probe)) some)))
         (usual (seq-remove (lambda (probe) (alist-get 'manual_only probe)) probes)))
    (vconcat (completing-read-multiple "Probes to run: " (funcall ids probes) nil t
                                       (string-join (funcall ids usual) ",")))))

(defun magent-doctor--serve-collect (params)
  "Return the data of the probe that PARAMS names."
  (let-alist params
    (magent-doctor--visit
     .visit
     (lambda (invocation)
       (let ((collector (plist-get (cdr (assoc .id magent-doctor--probes)) :collector))
             (mask (magent-secrets-masker .visit.forbidden)))
         (magent-doctor--plain
          (condition-case failure
              (with-timeout ((if (> .seconds 0) .seconds 86400) (error "No answer in %g s" .seconds))
                (funcall collector invocation .visit))
            (error (error "%s" (funcall mask (error-message-string failure)))))
          mask 0))))))

(magent-serve "_magent/doctor/probes" #'magent-doctor--serve-probes)
(magent-serve "_magent/doctor/choose" #'magent-doctor--serve-choose)
(magent-serve "_magent/doctor/collect" #'magent-doctor--serve-collect)

(pcase-dolist (`(,id . ,definition) magent-probes-bundled)
  (apply #'magent-doctor-register-probe id definition))

(provide 'magent-doctor)
;;; magent-doctor.el ends here
