;;; magent-buffers.el --- Buffers that visit files -*- lexical-binding: t -*-

;;; Commentary:

;; The daemon asks here before it changes a file.  A buffer with unsaved
;; changes is never touched.  A clean one is changed and saved as one undo
;; step, and nothing on the way may prompt.

;;; Code:

(require 'let-alist)
(require 'magent-bytes)
(require 'magent-json)
(require 'magent-secrets)
(require 'seq)
(require 'subr-x)

(defconst magent-buffers--diff-seconds 1.0
  "How long to look for the smallest change before replacing the whole stretch.")

;;;; Text and bytes

(defun magent-buffers--bytes ()
  "Return the whole buffer, encoded as saving would encode it."
  (let* ((text (save-restriction (widen) (buffer-substring-no-properties 1 (point-max))))
         (coding (or buffer-file-coding-system 'utf-8)))
    (encode-coding-string
     text
     (if (and (not (eq (coding-system-type coding) 'raw-text))
              (multibyte-string-p text)
              (or (eq (coding-system-type coding) 'undecided)
                  (unencodable-char-position 0 (length text) coding nil text)))
         (coding-system-change-text-conversion coding 'utf-8)
       coding))))

(defun magent-buffers--coding (bytes)
  "Return a coding system for BYTES that gives the same bytes back.
The buffer's own is kept, unless that would garble UTF-8."
  (let* ((own (coding-system-base (or buffer-file-coding-system 'undecided)))
         (utf-8 (if (string-prefix-p "\357\273\277" bytes) 'utf-8-with-signature 'utf-8))
         (base (cond ((not enable-multibyte-characters) 'raw-text)
                     ((and (not (eq own 'undecided))
                           (not (eq (coding-system-type own) 'utf-8))
                           (or (not (string-match-p "[^[:ascii:]]" bytes))
                               (string-match-p "[\x3fff80-\x3fffff]" ; they are not UTF-8
                                               (string-to-multibyte
                                                (decode-coding-string bytes 'utf-8-unix t)))))
                      own)
                     (t utf-8))))
    (seq-find (lambda (coding)
                (equal bytes (encode-coding-string (decode-coding-string bytes coding) coding)))
              (mapcar (apply-partially #'coding-system-change-eol-conversion base)
                      (if (and enable-multibyte-characters (string-search "\r\n" bytes))
                          '(dos unix)
                        '(unix)))
              'utf-8-unix)))

(defun magent-buffers--shared-length (one other)
  "Return the length of what the strings ONE and OTHER both begin with."
  (let ((difference (compare-strings one nil nil other nil nil)))
    (if (eq difference t) (length one) (1- (abs difference)))))

(defun magent-buffers--replace (start end new)
  "Put the text NEW in place of that from START to END, changing little."
  (let* ((old (buffer-substring-no-properties start end))
         (head (magent-buffers--shared-length old new))
         (tail (magent-buffers--shared-length (reverse (substring old head))
                                              (reverse (substring new head)))))
    (replace-region-contents (+ start head) (- end tail)
                             (lambda () (substring new head (- (length new) tail)))
                             magent-buffers--diff-seconds)))

(defun magent-buffers--verbatim-p (bytes)
  "Return non-nil if the buffer holds BYTES as plain UTF-8.  That is quick to see."
  (and enable-multibyte-characters
       (memq buffer-file-coding-system '(utf-8-unix prefer-utf-8-unix undecided-unix))
       (equal (buffer-hash) (secure-hash 'sha1 bytes))))

(defun magent-buffers--splice (old splice verbatim)
  "Make SPLICE in the buffer, whose file holds the bytes OLD.
If it holds them VERBATIM, decode only the lines that change."
  (let-alist splice
    (let ((data (base64-decode-string .data))
          (inhibit-read-only t))
      (without-restriction
        ;; A byte order mark, or new line endings, would change the whole file's coding.
        (if (and verbatim (> .start 2) (not (string-search "\r" data)))
            (let ((start (save-excursion (goto-char (byte-to-position (1+ .start))) (pos-bol)))
                  (end (save-excursion (goto-char (byte-to-position (1+ .end))) (pos-eol))))
              (setq buffer-file-coding-system 'utf-8-unix)
              (magent-buffers--replace
               start end
               (decode-coding-string (concat (substring old (1- (position-bytes start)) .start)
                                             data
                                             (substring old .end (1- (position-bytes end))))
                                     'utf-8-unix)))
          (let ((bytes (magent-bytes-splice old splice)))
            (setq buffer-file-coding-system (magent-buffers--coding bytes))
            (magent-buffers--replace 1 (point-max)
                                     (decode-coding-string bytes buffer-file-coding-system))))))))

(defun magent-buffers--reload ()
  "Make the buffer follow its file, keeping its modes and narrowing."
  (let ((inhibit-interaction t)
        (inhibit-read-only t)
        (large-file-warning-threshold nil))
    (save-restriction (revert-buffer 'ignore-auto 'noconfirm 'preserve-modes))))

;;;; Requests

(defun magent-buffers--state (path _params)
  "Describe the buffer that visits PATH."
  (let ((buffer (find-buffer-visiting path)))
    `((visiting . ,(magent-json-boolean buffer))
      (modified . ,(magent-json-boolean (and buffer (buffer-modified-p buffer)))))))

(defun magent-buffers--unlock (path _params)
  "Remove this Emacs's lock on PATH if no buffer has changes to it.  Say if it did."
  (let ((buffer (find-buffer-visiting path)))
    (magent-json-boolean (and (not (and buffer (buffer-modified-p buffer)))
                              (eq (file-locked-p path) t)
                              (progn (unlock-file path) t)))))

(defun magent-buffers--read (path _params)
  "Return the text of the buffer that visits PATH."
  (with-current-buffer (or (find-buffer-visiting path)
                           (magent-serve-refuse "buffer_not_found"
                                                "No buffer visits %s.  Use source=disk" path))
    (when (magent-secrets-buffer-p (current-buffer))
      (magent-serve-refuse "denied" "The buffer of %s holds credentials or decrypted text" path))
    (magent-bytes-check-size path (buffer-size))
    `((data . ,(base64-encode-string (magent-buffers--bytes) t))
      (modified . ,(magent-json-boolean (buffer-modified-p))))))

(defun magent-buffers--save (path _params)
  "Save the user's changes to PATH."
  (when-let* ((buffer (find-buffer-visiting path)))
    (with-current-buffer buffer
      (let ((inhibit-interaction t))
        (save-buffer))))
  t)

(defun magent-buffers--change (path params)
  "Make the splice in PARAMS in the buffer that visits PATH, and save it.
Return the file's revision, or nil if no buffer holds the file's own text."
  (let* ((inhibit-interaction t)
         (splice (alist-get 'splice params))
         (old (magent-bytes-expect path (alist-get 'revision splice))))
    (when-let* ((buffer (find-buffer-visiting path)))
      (with-current-buffer buffer
        (when (buffer-modified-p)
          (magent-serve-refuse "buffer_conflict" "%s has unsaved changes" path))
        (let ((verbatim (and old (magent-buffers--verbatim-p old))))
          (when (and old (or verbatim
                             (equal old (magent-buffers--bytes))
                             (progn (ignore-errors (magent-buffers--reload))
                                    (equal old (magent-buffers--bytes)))))
            (set-visited-file-modtime)
            (magent-buffers--commit (lambda () (magent-buffers--splice old splice verbatim)))
            (magent-bytes-revision (magent-bytes-read path))))))))

(defun magent-buffers--commit (change)
  "Call CHANGE and save the buffer, or else leave it as its file is."
  (let ((coding buffer-file-coding-system)
        (backup-inhibited t)            ; a backup by renaming would break hard links
        (require-final-newline nil)
        (select-safe-coding-system-function nil))
    (undo-boundary)
    (unwind-protect
        (with-undo-amalgamate
          (funcall change)
          (set-buffer-modified-p t)     ; perhaps only the line endings differ
          (condition-case failure
              (save-buffer)
            ;; A hook that fails after the file was written does not undo the write.
            ((error quit) (when (buffer-modified-p) (signal (car failure) (cdr failure))))))
      (when (buffer-modified-p)
        (setq buffer-file-coding-system coding)
        (magent-buffers--reload))
      (undo-boundary))))

(defun magent-buffers--outdated-p ()
  "Return non-nil if the buffer's file exists and may differ from it."
  (when-let* ((attributes (file-attributes (expand-file-name buffer-file-truename))))
    (let ((changed (file-attribute-modification-time attributes)))
      (if (not (file-remote-p buffer-file-name))
          (not (verify-visited-file-modtime))
        ;; Remote times are whole seconds, so an equal one proves little.
        (or (not (time-equal-p changed (visited-file-modtime)))
            (/= (file-attribute-size attributes) (length (magent-buffers--bytes)))
            (< (abs (float-time (time-since changed))) 10))))))

(defun magent-buffers--refresh (path _params)
  "Reload the clean buffers at or below PATH whose files changed.
Return how many there were."
  (let ((inhibit-interaction t)
        (folder (file-name-as-directory path))
        (count 0))
    (dolist (buffer (buffer-list) count)
      (when (buffer-live-p buffer)
        (with-current-buffer buffer
          (with-demoted-errors "Magent could not reload a buffer: %S"
            (when (and buffer-file-name
                       buffer-file-truename
                       (not (buffer-modified-p))
                       (equal (file-remote-p buffer-file-name) (file-remote-p path))
                       (seq-some (lambda (name)
                                   (string-prefix-p folder (concat (expand-file-name name) "/")))
                                 (list buffer-file-name buffer-file-truename))
                       (magent-buffers--outdated-p))
              (undo-boundary)
              (magent-buffers--reload)
              (undo-boundary)
              (setq count (1+ count)))))))))

(magent-bytes-serve "_magent/buffers/state" #'magent-buffers--state)
(magent-bytes-serve "_magent/buffers/unlock" #'magent-buffers--unlock)
(magent-bytes-serve "_magent/buffers/read" #'magent-buffers--read)
(magent-bytes-serve "_magent/buffers/save" #'magent-buffers--save)
(magent-bytes-serve "_magent/buffers/change" #'magent-buffers--change)
(magent-bytes-serve "_magent/buffers/refresh" #'magent-buffers--refresh)

(provide 'magent-buffers)
;;; magent-buffers.el ends here
