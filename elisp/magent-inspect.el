;;; magent-inspect.el --- Fixed questions about the running Emacs -*- lexical-binding: t -*-

;;; Commentary:

;; Serves the tool `emacs_read'.  Nothing here evaluates what it is sent, opens
;; a file, prompts, or gives out a variable's value.  The daemon asks what kind
;; of buffer a target is, and checks its rules, before it asks for any text.

;;; Code:

(require 'imenu)
(require 'let-alist)
(require 'magent-context)
(require 'magent-secrets)
(require 'magent-serve)

(defconst magent-inspect--max-rows 200)

(defun magent-inspect-buffer (name &optional root)
  "Return the buffer called NAME, or else the one visiting that file below ROOT."
  (or (and name (get-buffer name))
      (and name root
           ;; By name alone: looking at the file could open a connection to any host.
           (let* ((remote (or (file-remote-p root) ""))
                  (file (if (file-name-absolute-p name)
                            (concat remote (string-remove-prefix remote name))
                          (file-name-concat root (string-remove-prefix "./" name)))))
             (seq-find (lambda (buffer)
                         (member file (list (buffer-file-name buffer) (magent-secrets-file buffer))))
                       (buffer-list))))
      (magent-serve-refuse "buffer_not_found" "%s  The operation list_buffers names those that are."
                           (if name (format "No buffer %s is open." name) "No buffer was named."))))

;;;; Facts

(defun magent-inspect--row ()
  "Return the basic facts about the current buffer."
  (list :name (buffer-name) :file (magent-context-file) :mode major-mode
        :modified (and (buffer-modified-p) t) :narrowed (buffer-narrowed-p)))

(defun magent-inspect--visible-buffers ()
  "Return the buffers that are not internal."
  (seq-remove (lambda (buffer) (string-prefix-p " " (buffer-name buffer))) (buffer-list)))

(defun magent-inspect--function-name (function)
  "Return FUNCTION if it is a name, or else its class, since it may hold data."
  (cond ((symbolp function) function)
        ((functionp function) '<lambda>)
        ((keymapp function) '<keymap>)
        ((arrayp function) '<macro>)
        (t '<other>)))

(defun magent-inspect--symbol (name)
  "Describe the symbol NAME, without its value."
  (if-let* ((symbol (intern-soft name)))
      (list :symbol symbol :bound (boundp symbol) :function (fboundp symbol)
            :command (commandp symbol)
            :function-file (symbol-file symbol 'defun) :variable-file (symbol-file symbol 'defvar)
            :function-documentation (and (fboundp symbol) (ignore-errors (documentation symbol t)))
            :variable-documentation (documentation-property symbol 'variable-documentation t))
    (list :symbol name :bound nil :function nil :command nil)))

(defun magent-inspect--hook (name)
  "Describe the hook NAME as the current buffer has it."
  (let ((hook (intern-soft name)))
    (unless (and hook (boundp hook) (string-match-p "-\\(?:hooks?\\|functions\\)\\'" name))
      (magent-serve-refuse "invalid_arguments" "%s is not a hook in this Emacs." name))
    (let ((members (lambda (value)
                     (mapcar #'magent-inspect--function-name
                             (if (and (proper-list-p value) (not (functionp value)))
                                 value
                               (list value))))))
      `(:hook ,hook :buffer-local ,(local-variable-p hook)
              :members ,(funcall members (symbol-value hook))
              ,@(when (and (local-variable-p hook) (default-boundp hook))
                  `(:global-members ,(funcall members (default-value hook))))))))

(defun magent-inspect--fact (operation target origin root)
  "Return the plist for OPERATION on TARGET, seen from the buffer named ORIGIN.
ROOT is the session's folder."
  (pcase operation
    ("list_buffers"
     (let ((buffers (magent-inspect--visible-buffers)))
       (list :total (length buffers)
             :buffers (mapcar (lambda (buffer) (with-current-buffer buffer (magent-inspect--row)))
                              (take magent-inspect--max-rows buffers)))))
    ("buffer_info"
     (with-current-buffer (magent-inspect-buffer (or target origin) root)
       `(,@(magent-inspect--row) :point ,(point) :point-min ,(point-min) :point-max ,(point-max)
         :read-only ,(and buffer-read-only t) :minor-modes ,local-minor-modes)))
    ("current_context"
     (with-current-buffer (magent-inspect-buffer origin)
       `(,@(magent-inspect--row) :point ,(point) :line ,(line-number-at-pos nil t) :mark ,(mark t)
         ,@(pcase (magent-context-region)
             (`(,start . ,end)
              `(:region (,start ,end) :region-lines ,(magent-context-region-lines start end)))
             (_ '(:region nil))))))
    ("project_info"
     (list :root root
           :buffers (seq-count (lambda (buffer) (magent-context-below-p buffer root))
                               (magent-inspect--visible-buffers))))
    ("symbol_info" (magent-inspect--symbol target))
    ("key_binding"
     (list :key target :buffer (buffer-name)
           :binding (magent-inspect--function-name (key-binding (kbd target)))))
    ("hook_members" (magent-inspect--hook target))))

(defun magent-inspect--serve-fact (params)
  "Print the fact that PARAMS asks for."
  (let-alist params
    (with-current-buffer (or (and .origin (get-buffer .origin)) (magent-context-buffer)
                             (current-buffer))
      (prin1-to-string (magent-inspect--fact .operation .target .origin .root) nil t))))

;;;; Text

(defun magent-inspect--serve-identify (params)
  "Say which buffer PARAMS means, and where its text comes from."
  (let-alist params
    (with-current-buffer (magent-inspect-buffer .target .root)
      (let ((kind (magent-secrets-kind (current-buffer))))
        `((name . ,(buffer-name))
          (kind . ,(symbol-name kind))
          (file . ,(or (magent-secrets-file)
                       (and (eq kind 'listing) (directory-file-name (file-truename default-directory)))
                       :null)))))))

(defun magent-inspect--serve-text (params)
  "Return whole lines of the buffer in PARAMS: from its `line', or else the last.
Of a line too long by itself send extra, for the daemon to cut after masking."
  (let-alist params
    (with-current-buffer (magent-inspect-buffer .buffer)
      (save-excursion
        (without-restriction
          (goto-char (point-min))
          (if .line
              (forward-line (1- .line))
            (goto-char (max (point-min) (- (point-max) .limit)))
            (if (or (bolp) (>= (1+ (pos-eol)) (point-max))) (forward-line 0) (forward-line)))
          (let* ((start (point))
                 (end (progn (goto-char (min (point-max) (+ start .limit)))
                             (if (or (eobp) (<= (pos-bol) start))
                                 (min (pos-bol 2) (+ start (* 2 .limit)))
                               (pos-bol))))
                 (lines (magent-context-region-lines start end)))
            `((text . ,(funcall (magent-secrets-masker .forbidden)
                                (buffer-substring-no-properties start end)))
              (first_line . ,(car lines))
              (last_line . ,(cadr lines))
              (total_lines . ,(count-lines (point-min) (point-max))))))))))

(defun magent-inspect--outline (index depth)
  "Return a line of text for each entry of the imenu INDEX, which is DEPTH deep."
  (seq-mapcat
   (lambda (entry)
     (let ((title (concat (make-string (* 2 depth) ?\s) (car entry))))
       (if (imenu--subalist-p entry)
           (cons title (magent-inspect--outline (cdr entry) (1+ depth)))
         (let* ((place (if (consp (cdr entry)) (cadr entry) (cdr entry)))
                (position (if (overlayp place) (overlay-start place) place)))
           (list (if (number-or-marker-p position)
                     (format "%s (line %d)" title (line-number-at-pos position t))
                   title))))))
   (remq nil index)))

(defun magent-inspect--serve-outline (params)
  "Return the outline of the buffer in PARAMS."
  (with-current-buffer (magent-inspect-buffer (alist-get 'buffer params))
    (save-excursion
      (without-restriction
        (let ((inhibit-interaction t))
          (condition-case nil
              (string-join (magent-inspect--outline (funcall imenu-create-index-function) 0) "\n")
            (imenu-unavailable "")))))))

(magent-serve "_magent/inspect/fact" #'magent-inspect--serve-fact)
(magent-serve "_magent/inspect/identify" #'magent-inspect--serve-identify)
(magent-serve "_magent/inspect/text" #'magent-inspect--serve-text)
(magent-serve "_magent/inspect/outline" #'magent-inspect--serve-outline)

(provide 'magent-inspect)
;;; magent-inspect.el ends here
