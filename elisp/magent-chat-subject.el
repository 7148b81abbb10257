;;; magent-chat-subject.el --- What point is on, for a prompt -*- lexical-binding: t -*-

;;; Commentary:

;; `magent-dwim' asks about the thing at point: a hunk, an error of a
;; compilation, or a checker's problem.  A subject is a plist of `:name' for
;; the minibuffer, `:request' for an empty answer, `:place', `:text', and the
;; `:file' whose contents that text quotes.

;;; Code:

(require 'magent-diagnostics)
(require 'magent-secrets)
(require 'magent-session)
(require 'magent-verbatim)

(declare-function diff-beginning-of-hunk "diff-mode")
(declare-function diff-end-of-hunk "diff-mode")
(declare-function diff-hunk-file-names "diff-mode")
(declare-function magit-current-section "ext:magit-section")
(declare-function magit-file-at-point "ext:magit-git")
(declare-function magit-section-match "ext:magit-section")
(declare-function slot-value "eieio")

(defconst magent-chat-subject--limit 8000 "The most characters that a subject quotes.")
(defconst magent-chat-subject--error-lines 15 "The most lines that an error's message has.")

(defun magent-chat-subject-at-point ()
  "Return the subject at point, or nil."
  (save-excursion
    (cond ((derived-mode-p 'magit-mode) (magent-chat-subject--magit-hunk))
          ((derived-mode-p 'diff-mode) (magent-chat-subject--diff-hunk))
          ((and (or (derived-mode-p 'compilation-mode) (bound-and-true-p compilation-shell-minor-mode))
                (eq (magent-secrets-kind (current-buffer)) 'output)) ; grep's lines quote files
           (magent-chat-subject--error))
          (t (magent-chat-subject--problems)))))

(defun magent-chat-subject-prompt (subject request)
  "Return a prompt of REQUEST and as much of SUBJECT as the model may read."
  (let ((text (magent-chat-subject--screen (plist-get subject :text) (plist-get subject :file))))
    (format "%s\n\n%s%s" request (plist-get subject :place)
            (if text
                (concat ":\n" (magent-chat-subject-fenced text))
              ".  The read rules keep its text out of this prompt."))))

(defun magent-chat-subject-fenced (text)
  "Return TEXT in a Markdown code block that nothing in it can end."
  (let ((fence "```"))
    (while (string-search fence text)
      (setq fence (concat fence "`")))
    (magent-verbatim (format "%s\n%s\n%s" fence (string-remove-suffix "\n" text) fence))))

(defun magent-chat-subject-place (first last)
  "Name the current buffer's file or name, and its lines from FIRST to LAST."
  (let ((file (magent-context-file)))
    (format "%s, %s" (if file (file-local-name file) (buffer-name))
            (if (= first last) (format "line %d" first) (format "lines %d-%d" first last)))))

(defun magent-chat-subject--screen (text file)
  "Return TEXT with its secrets masked, or nil if the model may not read FILE."
  (let* ((method "_magent/excerpt/screen")
         (params `((text . ,text) (file . ,(if file (file-local-name (file-truename file)) :null))))
         (shown (alist-get 'text (magent-connection-call method (magent-origin-params method params)))))
    (and shown (truncate-string-to-width (funcall (magent-secrets-masker nil) shown)
                                         magent-chat-subject--limit nil nil "\n[…]"))))

(defun magent-chat-subject--hunk (file start end)
  "Return the subject for the hunk of FILE that goes from START to END."
  (list :name "this hunk" :request "Review this change."
        :place (format "A hunk of %s, from %s" (or file "a diff") (buffer-name))
        :text (buffer-substring-no-properties start end)
        :file (and file (expand-file-name file))))

(defun magent-chat-subject--magit-hunk ()
  "Return the subject for the Magit hunk at point, or nil."
  (when (magit-section-match 'hunk)
    (apply #'magent-chat-subject--hunk (magit-file-at-point)
           (mapcar (apply-partially #'slot-value (magit-current-section)) '(start end)))))

(defun magent-chat-subject--diff-hunk ()
  "Return the subject for the `diff-mode' hunk at point, or nil."
  (when-let* ((start (ignore-errors (diff-beginning-of-hunk t) (point))))
    (let ((name (car (remove "/dev/null" (ignore-errors (diff-hunk-file-names))))))
      (magent-chat-subject--hunk (and name (replace-regexp-in-string "\\`[abciow]/" "" name))
                                 start (progn (diff-end-of-hunk) (point))))))

(defun magent-chat-subject--error ()
  "Return the subject for the error at or just above point in a compilation.
If Emacs knows of none there, it is the end of the output."
  (let ((lines magent-chat-subject--error-lines))
    (font-lock-ensure (pos-bol (- lines)) (pos-eol lines))
    (cl-flet ((message-p () (text-property-not-all (pos-bol) (pos-eol) 'compilation-message nil)))
      (cl-loop repeat lines until (or (message-p) (bobp)) do (forward-line -1))
      (if (message-p)
          (let ((start (pos-bol)))
            (cl-loop repeat lines do (forward-line) until (or (eolp) (message-p)))
            (magent-chat-subject--output "this error" "Fix this error." start (point)))
        (goto-char (point-max))
        (magent-chat-subject--output "this output" "Explain this output."
                                     (pos-bol (* -2 lines)) (point))))))

(defun magent-chat-subject--output (name request start end)
  "Return the subject with NAME and REQUEST for the output from START to END."
  (let ((command (car (bound-and-true-p compilation-arguments))))
    (list :name name :request request
          :place (format "From %s, run in %s" (buffer-name) (file-local-name default-directory))
          :text (concat (and (stringp command) (format "$ %s\n" command))
                        (buffer-substring-no-properties start end)))))

(defun magent-chat-subject--problems ()
  "Return the subject for what the checkers say of this line, or nil."
  (let ((line (line-number-at-pos nil t)))
    (when-let* ((problems (seq-filter (lambda (each) (eql line (alist-get 'line each)))
                                      (magent-diagnostics-list))))
      (list :name (format "\"%s\"" (truncate-string-to-width
                                    (car (string-lines (alist-get 'message (car problems))))
                                    40 nil nil t))
            :request "Fix this."
            :place (concat "Emacs reports in " (magent-chat-subject-place line line))
            :text (mapconcat (lambda (each)
                               (format "%s: %s" (alist-get 'severity each) (alist-get 'message each)))
                             problems "\n")))))

(provide 'magent-chat-subject)
;;; magent-chat-subject.el ends here
