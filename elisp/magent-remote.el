;;; magent-remote.el --- A remote project's files -*- lexical-binding: t -*-

;;; Commentary:

;; The daemon never connects to another host.  It asks here, and Emacs's own
;; file functions take the request through TRAMP.

;;; Code:

(require 'magent-bytes)

(declare-function tramp-dissect-file-name "tramp")

(defun magent-remote--resolve (path _params)
  "Return the real target of PATH on its host."
  (file-name-unquote (file-local-name (file-truename path))))

(defun magent-remote--kind-of (modes)
  "Return the daemon's word for a file with MODES, as ls prints them."
  (pcase (aref modes 0)
    (?- "file") (?d "folder") (?l "link") (_ "other")))

(defun magent-remote--kind (path _params)
  "Return what is at PATH, or nil."
  (when-let* ((attributes (file-attributes (file-truename path))))
    (magent-remote--kind-of (file-attribute-modes attributes))))

(defun magent-remote--list (path _params)
  "Return the name and kind of each entry of the folder PATH."
  (let ((entries (directory-files-and-attributes (file-name-as-directory path) nil
                                                 directory-files-no-dot-files-regexp t)))
    (vconcat (mapcar (lambda (entry)
                       (vector (car entry)
                               (magent-remote--kind-of (file-attribute-modes (cdr entry)))))
                     entries))))

(defun magent-remote--list-several (path params)
  "Return the entries of the folders in PARAMS, on the host of the folder PATH.
One listing takes a round trip for all of them.  Only GNU ls marks where each
name starts and ends, so elsewhere this finds none, and each is listed alone."
  (let ((folders (append (alist-get 'folders params) nil))
        listings)
    (when (and (fboundp 'tramp-sh-file-name-handler-p)
               (tramp-sh-file-name-handler-p (tramp-dissect-file-name path)))
      (condition-case nil
          (insert-directory (file-name-as-directory path) (cons "-lnAU" folders) nil t)
        (error (erase-buffer))))
    (goto-char (point-min))
    (while (not (eobp))
      (let ((line (string-trim-left (buffer-substring-no-properties (point) (pos-eol)))))
        (if-let* ((start (text-property-any (point) (pos-eol) 'dired-filename t)))
            (let ((end (next-single-property-change start 'dired-filename nil (point-max))))
              (push (vector (buffer-substring-no-properties start end)
                            (magent-remote--kind-of line))
                    (cdar listings))
              (goto-char end))
          (when (string-match "\\`\\(/.*\\):\\'" line)
            (push (list (match-string 1 line)) listings))))
      (forward-line))
    (vconcat (mapcar (lambda (listing) (vector (car listing) (vconcat (cdr listing))))
                     (seq-filter #'cdr listings)))))

(defun magent-remote--read (path _params)
  "Return the bytes of PATH, or nil."
  (when-let* ((bytes (magent-bytes-read path)))
    (base64-encode-string bytes t)))

(defun magent-remote--lock (path _params)
  "Return the text of the lock file PATH, or nil."
  (when-let* ((attributes (file-attributes path)))
    (if (stringp (file-attribute-type attributes))
        (file-attribute-type attributes)
      (magent-bytes-read path))))

(defun magent-remote--write (path params)
  "Make the splice in PARAMS in the file PATH, keeping its mode, owner and links."
  (let* ((inhibit-interaction t)
         (splice (alist-get 'splice params))
         (before (magent-bytes-expect path (alist-get 'revision splice)))
         (bytes (magent-bytes-splice before splice))
         (old (file-attributes path))
         (folder (file-name-directory path))
         (draft (concat folder (make-temp-name ".magent-"))))
    (unless old (make-directory folder t))
    (unless (and (or (not old)
                     (and (= (file-attribute-link-number old) 1) (file-writable-p folder)))
                 (magent-remote--rename-into-place draft path bytes old))
      (magent-bytes-write path bytes))
    t))

(defun magent-remote--rename-into-place (draft path bytes old)
  "Put BYTES in DRAFT and rename that to PATH, whose attributes are OLD.
Return nil, and leave PATH alone, if that would change its owner."
  (let (renamed)
    (unwind-protect
        (progn
          (when old                     ; nobody new may read the text, even briefly
            (magent-bytes-write draft "")
            (set-file-modes draft (file-modes path)))
          (when (or (not old) (equal (magent-remote--owner old)
                                     (magent-remote--owner (file-attributes draft))))
            (magent-bytes-write draft bytes)
            (rename-file draft path t)
            (setq renamed t)))
      (unless renamed (ignore-errors (delete-file draft))))))

(defun magent-remote--owner (attributes)
  "Return the user and group in the file ATTRIBUTES."
  (cons (file-attribute-user-id attributes) (file-attribute-group-id attributes)))

(defun magent-remote--remove (path params)
  "Delete PATH, which must be at the revision in PARAMS."
  (let ((inhibit-interaction t))
    (magent-bytes-expect path (alist-get 'revision params))
    (delete-file path)
    t))

(defun magent-remote--which (path params)
  "Return where the program in PARAMS is on the host of the folder PATH, or nil."
  (let ((default-directory (file-name-as-directory path)))
    (executable-find (alist-get 'program params) 'remote)))

(magent-bytes-serve "_magent/remote/resolve" #'magent-remote--resolve)
(magent-bytes-serve "_magent/remote/kind" #'magent-remote--kind)
(magent-bytes-serve "_magent/remote/list" #'magent-remote--list)
(magent-bytes-serve "_magent/remote/list-several" #'magent-remote--list-several)
(magent-bytes-serve "_magent/remote/read" #'magent-remote--read)
(magent-bytes-serve "_magent/remote/lock" #'magent-remote--lock)
(magent-bytes-serve "_magent/remote/write" #'magent-remote--write)
(magent-bytes-serve "_magent/remote/remove" #'magent-remote--remove)
(magent-bytes-serve "_magent/remote/which" #'magent-remote--which)

(provide 'magent-remote)
;;; magent-remote.el ends here
