;;; magent-secrets.el --- Which buffers' text may leave Emacs -*- lexical-binding: t -*-

;;; Commentary:

;; The daemon's rules judge files.  This file adds what only Emacs knows:
;; which buffers hold decrypted text or credentials, which quote other files,
;; and which words of a forbidden file have strayed into another buffer.

;;; Code:

(require 'magent-connection)
(require 'magent-serve)
(require 'seq)

(defvar auth-sources)

(defconst magent-secrets--quoting-modes
  '(diff-mode grep-mode occur-mode occur-edit-mode xref--xref-buffer-mode magit-mode
              log-view-mode vc-annotate-mode flymake-diagnostics-buffer-mode
              flymake-project-diagnostics-mode)
  "Modes of buffers that quote files, whichever the rules forbid.")

(defconst magent-secrets--max-scanned 100000
  "How many characters of each forbidden buffer are searched for secrets.")

(defun magent-secrets-file (&optional buffer)
  "Return the true name of the file that BUFFER or its base buffer visits."
  (with-current-buffer (or (buffer-base-buffer buffer) buffer (current-buffer))
    (and buffer-file-name (expand-file-name (or buffer-file-truename buffer-file-name)))))

(defun magent-secrets--listed-p (file)
  "Return non-nil if the daemon's list of credentials holds FILE or its original."
  (let* ((file-name-handler-alist nil)
         (original (replace-regexp-in-string (rx "/#" (group (+ (not "/"))) "#" eos) "/\\1"
                                             (file-name-sans-versions (downcase file))))
         (name (concat (string-replace "!" "/" original) "/")))
    (seq-some (lambda (entry)
                (string-search (if (string-prefix-p "*" entry)
                                   (concat (substring entry 1) "/")
                                 (concat "/" entry "/"))
                               name))
              (alist-get 'credentials magent-connection-facts))))

(defun magent-secrets-file-p (file)
  "Return non-nil if FILE holds credentials or is decrypted when visited."
  (or (magent-secrets--listed-p file)
      (seq-some (lambda (source)
                  (let ((name (if (consp source) (plist-get source :source) source)))
                    (and (stringp name) (equal (expand-file-name name "~") file))))
                (bound-and-true-p auth-sources))))

(defun magent-secrets-buffer-p (buffer)
  "Return non-nil if BUFFER's text must never leave Emacs.
That goes for credentials, decrypted files, minibuffers and internal buffers."
  (with-current-buffer (or (buffer-base-buffer buffer) buffer)
    (or (string-prefix-p " " (buffer-name))
        (derived-mode-p 'authinfo-mode)
        (derived-mode-p 'plstore-mode)
        (and buffer-file-name
             (seq-some #'magent-secrets-file-p (list buffer-file-name (magent-secrets-file)))))))

(defun magent-secrets-kind (buffer)
  "Return what sort of text BUFFER holds.
That is `secret', `file', `quotes' of files, a `listing' of a folder, the
`output' of a build or of Emacs itself, or something `unknown'."
  (with-current-buffer (or (buffer-base-buffer buffer) buffer)
    (cond ((magent-secrets-buffer-p buffer) 'secret)
          (buffer-file-name 'file)
          ((seq-some #'derived-mode-p magent-secrets--quoting-modes) 'quotes)
          ((derived-mode-p 'dired-mode) 'listing)
          ((or (derived-mode-p 'compilation-mode)
               (bound-and-true-p compilation-shell-minor-mode)
               (member (buffer-name) '("*Messages*" "*Warnings*")))
           'output)
          (t 'unknown))))

(defun magent-secrets-masker (forbidden)
  "Return a function that masks, in a text, the values of forbidden files.
Those are the open secret files, and FORBIDDEN, a sequence of true names."
  (let ((words (seq-mapcat #'magent-secrets--values
                           (seq-filter (lambda (buffer)
                                         (and (buffer-file-name buffer)
                                              (or (magent-secrets-buffer-p buffer)
                                                  (seq-contains-p forbidden
                                                                  (magent-secrets-file buffer)))))
                                       (buffer-list)))))
    (setq words (seq-sort-by #'length #'> (delete-dups words)))
    (lambda (text)
      (dolist (word words text)
        (setq text (string-replace word "<redacted:file>" text))))))

(defun magent-secrets--values (buffer)
  "Return the words of BUFFER that could be secrets.  Names and comments are not."
  (with-current-buffer buffer
    (let* ((text (without-restriction
                   (buffer-substring-no-properties 1 (min (point-max) magent-secrets--max-scanned))))
           (values (replace-regexp-in-string
                    (rx (or (seq bol (* blank) (? "#" (* blank)) (? "export ")
                                 (+ (any alnum "_.-")) (* blank) (any "=:"))
                            (seq bol "#" (* nonl))
                            (seq bow (or "machine" "password") eow)))
                    " " text t t)))
      (seq-filter (lambda (word) (length> word 5)) (split-string values "[][ \t\r\n\"',;]+")))))

(defun magent-secrets--visited (_params)
  "Return the true names of the files that buffers visit."
  (vconcat (seq-keep #'magent-secrets-file (buffer-list))))

(magent-serve "_magent/secrets/visited" #'magent-secrets--visited)

(provide 'magent-secrets)
;;; magent-secrets.el ends here
