;;; magent-action-buffers.el --- Snapshots for a Step's :buffers -*- lexical-binding: t -*-

;;; Commentary:

;; Picks buffers by an ordered list of patterns, and copies their text within
;; one budget.

;;; Code:

(require 'cl-lib)
(require 'let-alist)
(require 'magent-session)
(require 'url-util)

(defcustom magent-action-buffer-context-max-chars 24000
  "The most characters of buffer text in one Step.  Earlier buffers come first."
  :type 'natnum
  :group 'magent)

(defun magent-action-buffers-snapshots (entries root)
  "Return a vector of snapshots of the buffers that ENTRIES select.
ROOT is the session's project, or nil."
  (let ((room magent-action-buffer-context-max-chars)
        (buffers (mapcan (lambda (entry) (magent-action-buffers--select entry root)) entries)))
    (vconcat (mapcar (lambda (buffer)
                       (with-current-buffer buffer
                         (pcase-let* ((selected (or (magent-context-region)
                                                    (cons (point-min) (point-max))))
                                      ((and kept `(,start . ,end))
                                       (magent-action-buffers--window selected room)))
                           (cl-decf room (- end start))
                           (magent-action-buffers--snapshot selected kept))))
                     (seq-uniq buffers #'eq)))))

(defun magent-action-buffers--select (entry root)
  "Return the buffers that ENTRY selects in the project ROOT."
  (apply #'magent-action-buffers--matches root
         (if (and (consp entry) (not (functionp entry))) entry (list entry))))

(cl-defun magent-action-buffers--matches
    (root pattern &key (required-p t) regexp predicate
          (project-only-p (or regexp (not (or (bufferp pattern) (stringp pattern))))))
  "Return the buffers that match PATTERN, which may be a REGEXP or a PREDICATE.
With PROJECT-ONLY-P they are in ROOT.  With REQUIRED-P, none is an error.

\(fn ROOT PATTERN &key REQUIRED-P REGEXP PREDICATE PROJECT-ONLY-P)"
  (let* ((test (cond (regexp (lambda (buffer)
                               (let ((case-fold-search nil))
                                 (string-match-p pattern (buffer-name buffer)))))
                     (predicate pattern)
                     ((or (bufferp pattern) (stringp pattern))
                      (apply-partially #'eq (get-buffer pattern)))
                     ((symbolp pattern)
                      (lambda (buffer) (eq pattern (buffer-local-value 'major-mode buffer))))
                     ((functionp pattern) pattern)
                     (t (error "%S is not a buffer pattern" pattern))))
         (found (seq-filter
                 (lambda (buffer)
                   (and (buffer-live-p buffer)
                        (funcall test buffer)
                        (or (not (and project-only-p root))
                            (magent-action-buffers--within-p buffer root))))
                 (buffer-list))))
    (cond (found)
          (required-p (user-error "This Action needs a buffer that matches %S" pattern))
          (t (let ((inhibit-message t))
               (message "Magent: no buffer matches the optional pattern %S" pattern))
             nil))))

(defun magent-action-buffers--within-p (buffer root)
  "Return non-nil if BUFFER belongs to the project ROOT.  No remote host is asked."
  (with-current-buffer buffer
    (when-let* ((place (cond (magent-session-current
                              (magent-session-directory magent-session-current))
                             ((magent-context-file) (file-name-directory (magent-context-file)))
                             (t default-directory))))
      (string-prefix-p (file-name-as-directory root)
                       (if (file-remote-p place) place (file-truename place))))))

(defun magent-action-buffers--window (bounds room)
  "Return the part of BOUNDS around point that fits in ROOM characters."
  (let ((start (max (car bounds) (min (- (point) (/ room 2)) (- (cdr bounds) room)))))
    (cons start (min (cdr bounds) (+ start room)))))

(defun magent-action-buffers--snapshot (selected kept)
  "Return a resource with the part KEPT of the current buffer's bounds SELECTED."
  (cl-flet ((span (bounds) (format "%d-%d" (car bounds) (cdr bounds)))
            (truth (value) (if value "true" "false"))
            (marker (count) (if (> count 0) (format "[truncated: %d characters]" count))))
    `((uri . ,(concat "emacs-buffer:" (url-hexify-string (buffer-name))))
      (text . ,(string-join
                (delq nil
                      (list (concat "buffer: " (buffer-name))
                            (format "mode: %s" major-mode)
                            (concat "file: " (or (magent-context-file) "none"))
                            (concat "modified: " (truth (buffer-modified-p)))
                            (format "point: %d" (point))
                            (format "selected: %s%s" (span selected)
                                    (if (use-region-p) " (region)" ""))
                            (concat "retained: " (span kept))
                            (concat "narrowed: " (truth (buffer-narrowed-p)))
                            ""
                            (marker (- (car kept) (car selected)))
                            (buffer-substring-no-properties (car kept) (cdr kept))
                            (marker (- (cdr selected) (cdr kept)))))
                "\n")))))

(defun magent-action-buffers--serve (params)
  "Return the snapshots for the patterns of a Python Step, in PARAMS."
  (magent-action-buffers-snapshots
   (mapcar (lambda (pattern)
             (let-alist pattern
               `(,(or .name .regexp (intern .mode)) :regexp ,.regexp
                 ,@(and (assq 'required pattern) (list :required-p .required))
                 ,@(and (assq 'project_only pattern) (list :project-only-p .project_only)))))
           (alist-get 'patterns params))
   (alist-get 'root params)))

(defun magent-action-buffers--serve-context (params)
  "Return what the context providers say about the Step's prompt in PARAMS."
  (let-alist params
    (with-current-buffer (or (and .buffer (get-buffer .buffer)) (current-buffer))
      (vconcat (magent-context-blocks `((prompt . [((text . ,.prompt))]) (sessionId . ,.session))
                                      (file-name-as-directory .directory) .is_project)))))

(magent-serve "_magent/action-buffers/context" #'magent-action-buffers--serve-context)
(magent-serve "_magent/action-buffers/snapshot" #'magent-action-buffers--serve)

(provide 'magent-action-buffers)
;;; magent-action-buffers.el ends here
