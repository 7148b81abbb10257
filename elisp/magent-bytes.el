;;; magent-bytes.el --- Files as the daemon sees them -*- lexical-binding: t -*-

;;; Commentary:

;; The daemon deals in a file's exact bytes, which travel as base64, and names
;; them by their SHA-256, the revision.

;;; Code:

(require 'cl-lib)
(require 'let-alist)
(require 'magent-serve)

(defvar epa-inhibit)
(defvar jka-compr-inhibit)

(defconst magent-bytes-limit (* 8 1024 1024)
  "The most bytes to fetch from another host, or to send to the daemon.")

(defvar magent-bytes--busy nil "Non-nil while a handler works on files.")

(defun magent-bytes-serve (method function)
  "Answer METHOD with FUNCTION, which gets the path and all the parameters.
Such handlers run one at a time, because TRAMP cannot be re-entered, and see
each file as it is now."
  (magent-serve-async method (apply-partially #'magent-bytes--handle function)))

(defun magent-bytes--must-wait-p ()
  "Return non-nil if another handler is at work, or Emacs is auto-saving.
Timers run while Emacs shows that it has auto-saved, and it takes any write made
then for an auto-save: the file would lose its encoding, and keep its lock.
That choice of encoding is the only sign of it."
  (or magent-bytes--busy
      (let ((coding-system-for-write 'no-conversion)
            (file-name-handler-alist nil)
            (create-lockfiles nil)
            (write-region-inhibit-fsync t)
            last-coding-system-used)
        (write-region "" nil null-device nil 'silent)
        (not (eq last-coding-system-used 'no-conversion)))))

(defun magent-bytes--handle (function params answer)
  "Give ANSWER what FUNCTION makes of PARAMS, once no other handler is at work."
  (if (magent-bytes--must-wait-p)
      (let (timer)
        (setq timer (run-at-time 0.02 0.02
                                 (lambda ()
                                   (unless (magent-bytes--must-wait-p)
                                     (cancel-timer timer)
                                     (magent-bytes--handle function params answer)))))
        (lambda () (cancel-timer timer)))
    (apply answer (magent-bytes--outcome function params))
    nil))

(defun magent-bytes--outcome (function params)
  "Return the list of FUNCTION's result for PARAMS and its failure."
  (cl-flet ((failed (message code) (list nil (magent-serve-failure message code))))
    (condition-case failure
        (let ((magent-bytes--busy t)
              (inhibit-quit nil)
              (inhibit-message t)
              ;; TRAMP then trusts only what it learns from now on, and asks half as often.
              (remote-file-name-inhibit-cache (current-time)))
          (with-temp-buffer
            (setq default-directory temporary-file-directory)
            (list (or (funcall function (alist-get 'path params) params) :null))))
      (magent-serve-refusal (apply #'failed (cdr failure)))
      (quit (failed "The user quit this in Emacs." "quit"))
      (inhibited-interaction
       (failed "Emacs had to ask the user something, so it stopped.  Tell the user." "needs_user"))
      (file-missing (failed (error-message-string failure) "not_found"))
      (permission-denied (failed (error-message-string failure) "os_error"))
      (error (failed (error-message-string failure) "editor")))))

(defun magent-bytes-read (file)
  "Return the bytes of the regular FILE, or nil if nothing is there."
  (when-let* ((attributes (file-attributes file)))
    (unless (string-match-p "\\`[-l]" (file-attribute-modes attributes))
      (magent-serve-refuse "not_a_file" "%s is not a regular file" file))
    (when (file-remote-p file)
      (magent-bytes-check-size file (file-attribute-size attributes)))
    (with-temp-buffer
      (set-buffer-multibyte nil)
      (insert-file-contents-literally file)
      (buffer-string))))

(defun magent-bytes-write (file bytes)
  "Put exactly BYTES in FILE."
  (let ((coding-system-for-write 'no-conversion)
        (create-lockfiles nil)
        (epa-inhibit t)
        (jka-compr-inhibit t))
    (with-temp-buffer
      (set-buffer-multibyte nil)
      (insert bytes)
      (write-region nil nil file nil 'silent))))

(defun magent-bytes-check-size (file size)
  "Refuse FILE if SIZE is more than can be sent."
  (when (> size magent-bytes-limit)
    (magent-serve-refuse "too_large" "%s is over 8 MB, too large to pass through Emacs.  Use bash"
                         file)))

(defun magent-bytes-revision (bytes)
  "Return the revision of BYTES, where nil stands for no file."
  (if bytes (secure-hash 'sha256 bytes) "absent"))

(defun magent-bytes-expect (file revision)
  "Return the bytes of FILE, which must be at REVISION and open to change."
  (let ((bytes (magent-bytes-read file)))
    (unless (equal revision (magent-bytes-revision bytes))
      (magent-serve-refuse "stale_revision" "%s has just changed.  Read it again" file))
    (when (and bytes (not (file-writable-p file)))
      (magent-serve-refuse "read_only" "%s is read-only" file))
    bytes))

(defun magent-bytes-splice (bytes splice)
  "Return BYTES with the daemon's SPLICE made in them."
  (let-alist splice
    (concat (substring (or bytes "") 0 .start)
            (base64-decode-string .data)
            (substring (or bytes "") .end))))

(provide 'magent-bytes)
;;; magent-bytes.el ends here
