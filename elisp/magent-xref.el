;;; magent-xref.el --- Definitions and references for the agent -*- lexical-binding: t -*-

;;; Commentary:

;; Asks a buffer's xref backend, such as Eglot or lsp-mode, as the user would
;; with point on the identifier.  The daemon withholds rows of forbidden files.

;;; Code:

(require 'let-alist)
(require 'magent-inspect)
(require 'xref)

(defconst magent-xref--max-rows 100)

(defun magent-xref--identifier (backend name line)
  "Return BACKEND's identifier for NAME, leaving point on its use nearest to LINE.
Language servers go by position, not by name."
  (when line
    (goto-char (point-min))
    (forward-line (1- line)))
  (beginning-of-line)
  (let ((regexp (concat "\\_<" (regexp-quote name) "\\_>"))
        (case-fold-search nil))
    (cond ((or (re-search-forward regexp nil t) (re-search-backward regexp nil t))
           (goto-char (1- (match-end 0)))
           (or (xref-backend-identifier-at-point backend) name))
          ((memq backend '(eglot xref-lsp))
           (magent-serve-refuse "no_match" "%s is not in %s.  Give a buffer that uses it."
                                name (buffer-name)))
          (t name))))

(defun magent-xref--references (backend identifier root)
  "Return BACKEND's references to IDENTIFIER in the project at ROOT."
  (cond ((not (memq backend '(elisp etags)))
         (xref-backend-references backend identifier))
        ;; These two search with find and grep, and by default through all of `load-path'.
        ((or (not root) (file-remote-p root))
         (magent-serve-refuse "unavailable" "No language server runs in %s.  Use grep." (buffer-name)))
        (t (xref-references-in-directory identifier (file-name-as-directory root)))))

(defun magent-xref--line (location)
  "Return LOCATION's line, or nil.  Any buffer that finding it opens is closed."
  (or (xref-location-line location)
      (let ((before (buffer-list))
            (enable-local-variables nil)
            (find-file-hook nil)
            (delay-mode-hooks t))
        (when-let* ((marker (ignore-errors (save-excursion (xref-location-marker location))))
                    (buffer (marker-buffer marker)))
          (prog1 (with-current-buffer buffer (line-number-at-pos marker t))
            (unless (memq buffer before) (kill-buffer buffer)))))))

(defun magent-xref--row (item)
  "Return ITEM as an alist, or nil if it is in no file that the rules could judge."
  (let* ((location (xref-item-location item))
         (group (xref-location-group location))
         (file (and (stringp group) (file-name-absolute-p group) (file-truename group))))
    (when (and file (not (magent-secrets-file-p file)))
      `((file . ,file)
        (line . ,(or (magent-xref--line location) :null))
        (summary . ,(truncate-string-to-width (xref-item-summary item) 200))))))

(defun magent-xref--serve (params)
  "Find the definitions or references that PARAMS asks for."
  (let-alist params
    (with-current-buffer (magent-inspect-buffer .buffer)
      (save-excursion
        (without-restriction
          (condition-case nil
              (let* ((inhibit-interaction t)
                     (inhibit-message t)
                     (backend (xref-find-backend))
                     (identifier (magent-xref--identifier backend .identifier .line))
                     (items (if (equal .operation "definitions")
                                (xref-backend-definitions backend identifier)
                              (magent-xref--references backend identifier .root))))
                (vconcat (seq-keep #'magent-xref--row (take magent-xref--max-rows items))))
            (inhibited-interaction
             (magent-serve-refuse "unavailable" "%s has no language server or tags table.  Use grep."
                                  (buffer-name)))))))))

(magent-serve "_magent/xref/find" #'magent-xref--serve)

(provide 'magent-xref)
;;; magent-xref.el ends here
