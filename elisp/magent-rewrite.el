;;; magent-rewrite.el --- Rewrite text in place -*- lexical-binding: t -*-

;;; Commentary:

;; The Emacs side of the rewrite Action.  A rewrite is an overlay on the
;; passage, which shows the replacement below it.  The buffer changes only
;; when the user accepts, and only if the passage is as the model saw it.

;;; Code:

(require 'diff)
(require 'diff-mode)
(require 'let-alist)
(require 'magent-action)
(require 'magent-secrets)
(require 'magent-show)
(require 'thingatpt)

(defface magent-rewrite-old '((t :inherit diff-removed :extend t))
  "Face of the text that a rewrite would replace."
  :group 'magent)

(defface magent-rewrite-new '((t :inherit diff-added :extend t))
  "Face of the text that a rewrite proposes."
  :group 'magent)

(defconst magent-rewrite--limit 100000 "The most characters that one rewrite takes.")
(defconst magent-rewrite--context 3000 "How many characters on each side the model sees.")

(defvar magent-rewrite-history nil "Instructions that were read in the minibuffer.")

(cl-defstruct (magent-rewrite (:constructor magent-rewrite--create) (:copier nil))
  "One passage that is being rewritten.
ORIGINAL is its text as the model saw it, and TEXT the replacement so far.
INSTRUCTIONS has the latest first, and ATTEMPT is the replacement before this
one.  STATE is `running', `ready', or the reason for a failure."
  overlay original (text "") instructions attempt state invocation diff-buffer)

(defvar magent-rewrite--all nil "The rewrites that are neither accepted nor rejected.")

;;;; Keys

(defvar-keymap magent-rewrite-map
  :doc "Keys that work while point is on a rewrite's passage, or in its diff."
  "C-c C-c" #'magent-rewrite-accept
  "C-c C-k" #'magent-rewrite-reject
  "C-c C-d" #'magent-rewrite-diff
  "C-c C-r" #'magent-rewrite-again)

;; An overlay's own keymap would not hold at its end, where marking leaves point.
(defvar-keymap magent-rewrite-mode-map
  "C-c" `(menu-item "" nil :filter ,(lambda (_)
                                      (and (magent-rewrite--at-point)
                                           (keymap-lookup magent-rewrite-map "C-c")))))

(define-minor-mode magent-rewrite-mode
  "On while this buffer has a rewrite.  Its keys work with point on the passage."
  :interactive nil
  (if magent-rewrite-mode
      (progn (add-hook 'after-change-functions #'magent-rewrite--redraw-all nil t)
             (add-hook 'change-major-mode-hook #'magent-rewrite--reject-all nil t)
             (add-hook 'kill-buffer-hook #'magent-rewrite--reject-all nil t))
    (remove-hook 'after-change-functions #'magent-rewrite--redraw-all t)))

;;;; Finding

(defun magent-rewrite--here ()
  "Return the rewrites of the current buffer."
  (seq-filter (lambda (rewrite) (eq (overlay-buffer (magent-rewrite-overlay rewrite)) (current-buffer)))
              magent-rewrite--all))

(defun magent-rewrite--at-point ()
  "Return the rewrite whose passage point is in, or at an end of."
  (seq-find (lambda (rewrite)
              (let ((overlay (magent-rewrite-overlay rewrite)))
                (<= (overlay-start overlay) (point) (overlay-end overlay))))
            (magent-rewrite--here)))

(defun magent-rewrite--meant ()
  "Return the rewrite at point, or that of this diff, or this buffer's only one."
  (or (magent-rewrite--at-point)
      (cl-find (current-buffer) magent-rewrite--all :key #'magent-rewrite-diff-buffer)
      (pcase (magent-rewrite--here)
        (`(,only) only)
        (_ (user-error "No rewrite is at point")))))

(defun magent-rewrite--for (handle)
  "Return the rewrite whose invocation has HANDLE, or nil."
  (seq-find (lambda (rewrite)
              (when-let* ((invocation (magent-rewrite-invocation rewrite)))
                (equal (magent-action-invocation-id invocation) handle)))
            magent-rewrite--all))

(defmacro magent-rewrite--in-passage (rewrite &rest body)
  "Run BODY in REWRITE's whole buffer, with `start' and `end' around its passage."
  (declare (indent 1) (debug t))
  `(let* ((overlay (magent-rewrite-overlay ,rewrite))
          (start (overlay-start overlay))
          (end (overlay-end overlay)))
     (with-current-buffer (overlay-buffer overlay)
       (without-restriction ,@body))))

(defun magent-rewrite--passage (rewrite)
  "Return the text that REWRITE covers now."
  (magent-rewrite--in-passage rewrite (buffer-substring-no-properties start end)))

(defun magent-rewrite--changed-p (rewrite)
  "Return non-nil if REWRITE's passage is no longer what the model was given."
  (not (equal (magent-rewrite--passage rewrite) (magent-rewrite-original rewrite))))

;;;; Drawing

(defun magent-rewrite--draw (rewrite)
  "Show REWRITE's replacement and state on lines of their own, after its passage."
  (magent-rewrite--in-passage rewrite
    (let* ((text (magent-rewrite-text rewrite))
           (starts-line (and (< start end) (eq (char-before end) ?\n)))
           (ends-line (memq (char-after end) '(?\n nil)))
           (shown (concat (unless starts-line "\n")
                          (unless (string-empty-p text)
                            (propertize (concat (string-remove-suffix "\n" text) "\n")
                                        'face 'magent-rewrite-new))
                          (magent-rewrite--hint rewrite)
                          (when (or starts-line (not ends-line)) "\n"))))
      (put-text-property 0 1 'cursor t shown)
      (overlay-put overlay 'after-string shown))))

(defun magent-rewrite--hint (rewrite)
  "Return text that says how REWRITE stands, and which keys go on from there."
  (pcase-let ((`(,news . ,names)
               (pcase (magent-rewrite-state rewrite)
                 ('running '("Rewriting…  " reject))
                 ((and (pred stringp) reason) `(,(concat reason "\n") again reject))
                 ((guard (magent-rewrite--changed-p rewrite))
                  '("This text changed meanwhile.\n" again diff reject))
                 ((guard (equal (magent-rewrite-text rewrite) (magent-rewrite-original rewrite)))
                  '("The model changed nothing.\n" again reject))
                 (_ '("" accept reject diff again)))))
    (concat (propertize news 'face 'warning) (magent-rewrite--keys names))))

(defun magent-rewrite--keys (names)
  "Return a line with the key of each rewrite command in NAMES."
  (let ((line (mapconcat (lambda (name)
                           (substitute-command-keys
                            (format "\\<magent-rewrite-map>\\[magent-rewrite-%s] %s" name name)))
                         names "  ")))
    (add-face-text-property 0 (length line) '(shadow default) t line)
    line))

(defun magent-rewrite--redraw-all (start end _length)
  "Redraw the rewrites that touch the changed text from START to END."
  (dolist (rewrite (magent-rewrite--here))
    (let ((overlay (magent-rewrite-overlay rewrite)))
      (when (and (<= start (overlay-end overlay)) (<= (overlay-start overlay) end))
        (save-match-data (magent-rewrite--draw rewrite))))))

;;;; Starting

;;;###autoload
(defun magent-rewrite (start end instruction)
  "Have the text from START to END rewritten as INSTRUCTION says.
Interactively that is the region, or else the definition or paragraph at
point.  The replacement is shown below it, and the buffer is left as it is
until you accept.  You can go on working meanwhile."
  (interactive (pcase-let ((`(,start . ,end) (magent-rewrite--bounds)))
                 (magent-rewrite--check start end)
                 (list (copy-marker start) (copy-marker end) (magent-rewrite--read "Rewrite: "))))
  (magent-rewrite--run (magent-rewrite--open start end) instruction))

(defun magent-rewrite--bounds ()
  "Return the bounds of the region, or of the definition or paragraph at point."
  (cond ((use-region-p) (cons (region-beginning) (region-end)))
        ((and (derived-mode-p 'prog-mode) (bounds-of-thing-at-point 'defun)))
        ((bounds-of-thing-at-point 'paragraph))
        (t (user-error "Mark the text to rewrite"))))

(defun magent-rewrite--check (start end)
  "Signal an error unless the text from START to END can be rewritten."
  (barf-if-buffer-read-only)
  (cond ((magent-secrets-buffer-p (current-buffer))
         (user-error "This buffer's text is never sent to a model"))
        ((string-blank-p (buffer-substring-no-properties start end))
         (user-error "Mark the text to rewrite"))
        ((> (abs (- end start)) magent-rewrite--limit)
         (user-error "A rewrite takes at most %d characters.  Ask in the chat" magent-rewrite--limit))
        ((seq-some (lambda (overlay) (overlay-get overlay 'magent-rewrite))
                   (overlays-in (min start end) (max start end)))
         (user-error "This text has a rewrite already.  Accept or reject that first"))))

(defun magent-rewrite--read (prompt)
  "Read an instruction with PROMPT."
  (let ((instruction (read-string prompt nil 'magent-rewrite-history nil t)))
    (if (string-blank-p instruction) (user-error "Say how to rewrite it") instruction)))

(defun magent-rewrite--open (start end)
  "Return a new rewrite of the text from START to END."
  (magent-rewrite--check start end)
  (let ((overlay (make-overlay start end nil t))) ; what is typed at either end is outside
    (overlay-put overlay 'face 'magent-rewrite-old)
    (overlay-put overlay 'magent-rewrite t)
    (deactivate-mark)
    (magent-rewrite-mode)
    (car (push (magent-rewrite--create :overlay overlay) magent-rewrite--all))))

(defun magent-rewrite--run (rewrite instruction)
  "Run the Action for REWRITE with INSTRUCTION."
  (magent-rewrite--begin rewrite instruction)
  (with-current-buffer (overlay-buffer (magent-rewrite-overlay rewrite))
    (condition-case failure
        (magent-rewrite--follow
         rewrite (magent-action-run "rewrite" :argument instruction :on-complete #'ignore))
      ((error quit) (magent-rewrite--settle rewrite (error-message-string failure))))))

(defun magent-rewrite--begin (rewrite instruction)
  "Make REWRITE ready for another attempt, with INSTRUCTION if that is non-nil."
  (magent-rewrite--stop rewrite)
  (when instruction (push instruction (magent-rewrite-instructions rewrite)))
  ;; An attempt at text that has changed since would bring the old text back.
  (setf (magent-rewrite-attempt rewrite) (and (eq (magent-rewrite-state rewrite) 'ready)
                                              (not (magent-rewrite--changed-p rewrite))
                                              (magent-rewrite-text rewrite))
        (magent-rewrite-original rewrite) (magent-rewrite--passage rewrite)
        (magent-rewrite-text rewrite) ""
        (magent-rewrite-state rewrite) 'running)
  (magent-rewrite--draw rewrite))

(defun magent-rewrite--follow (rewrite invocation)
  "Have REWRITE end when INVOCATION does."
  (setf (magent-rewrite-invocation rewrite) invocation
        (magent-action-invocation-on-complete invocation)
        (lambda (_status result)
          (when (and (eq invocation (magent-rewrite-invocation rewrite))
                     (eq (magent-rewrite-state rewrite) 'running))
            (magent-rewrite--settle rewrite (or (magent-execution-result-error result)
                                                "The rewrite was cancelled."))))))

(defun magent-rewrite--settle (rewrite state)
  "Give REWRITE its final STATE, and say so in case it is out of sight."
  (setf (magent-rewrite-state rewrite) state)
  (when (stringp state) (setf (magent-rewrite-text rewrite) ""))
  (magent-rewrite--draw rewrite)
  (message "Magent: the rewrite in %s %s" (overlay-buffer (magent-rewrite-overlay rewrite))
           (if (stringp state) (concat "failed: " state) "is ready")))

;;;; Deciding

(defun magent-rewrite-accept ()
  "Replace the passage with its rewrite, as one step of undo."
  (interactive)
  (let ((rewrite (magent-rewrite--finished)))
    (when (magent-rewrite--changed-p rewrite)
      (user-error "The text changed after the model saw it, so it stays.  Rewrite it again"))
    (magent-rewrite--in-passage rewrite
      (undo-boundary)
      (atomic-change-group
        (replace-region-contents start end (lambda () (magent-rewrite-text rewrite)) 0.05))
      (undo-boundary))
    (magent-rewrite--close rewrite)))

(defun magent-rewrite-reject ()
  "Drop the rewrite, stopping it if it is still running."
  (interactive)
  (magent-rewrite--close (magent-rewrite--meant)))

(defun magent-rewrite-again (instruction)
  "Rewrite the passage again, as it is now, with a further INSTRUCTION if any."
  (interactive (progn (magent-rewrite--meant)
                      (list (read-string "Again, but: " nil 'magent-rewrite-history nil t))))
  (let ((rewrite (magent-rewrite--meant)))
    (magent-rewrite--run rewrite (and (not (string-blank-p instruction)) instruction))))

(defun magent-rewrite-diff ()
  "Show what accepting would change.  The rewrite's keys work there too."
  (interactive)
  (let* ((rewrite (magent-rewrite--finished))
         (buffer (generate-new-buffer "*Magent rewrite*"))
         (sides (mapcar (lambda (text)
                          (with-current-buffer (generate-new-buffer " *magent-rewrite*" t)
                            (insert (string-remove-suffix "\n" text) "\n")
                            (setq buffer-file-coding-system 'utf-8-unix)
                            (current-buffer)))
                        (list (magent-rewrite--passage rewrite) (magent-rewrite-text rewrite))))
         (default-directory temporary-file-directory))
    (magent-show-dismiss (magent-rewrite-diff-buffer rewrite))
    (unwind-protect (diff-no-select (car sides) (cadr sides) "-u" t buffer)
      (mapc #'kill-buffer sides))
    (with-current-buffer buffer
      (let ((inhibit-read-only t))
        (goto-char (point-min))
        (flush-lines (rx bol (or "Diff finished" "diff " eol))) ; about the command, not the text
        (when (re-search-forward "^@@" nil t) (delete-region (point-min) (pos-bol))))
      (goto-char (point-min))
      (use-local-map (make-composed-keymap (list magent-rewrite-map special-mode-map) diff-mode-map))
      (setq-local diff-font-lock-syntax nil)
      (setq header-line-format (magent-rewrite--keys '(accept reject again))))
    (setf (magent-rewrite-diff-buffer rewrite) buffer)
    (pop-to-buffer buffer)))

(defun magent-rewrite--finished ()
  "Return the rewrite that is meant, which must have its whole replacement."
  (let ((rewrite (magent-rewrite--meant)))
    (pcase (magent-rewrite-state rewrite)
      ('ready rewrite)
      ('running (user-error "The rewrite is not finished yet"))
      (reason (user-error "The rewrite failed: %s" reason)))))

(defun magent-rewrite--stop (rewrite)
  "End REWRITE's invocation, and close its diff."
  (let ((invocation (magent-rewrite-invocation rewrite)))
    (setf (magent-rewrite-invocation rewrite) nil)
    (when (and invocation (eq (magent-rewrite-state rewrite) 'running)
               (magent-action-invocation-running-p invocation))
      (magent-action-cancel invocation)))
  (magent-show-dismiss (magent-rewrite-diff-buffer rewrite)))

(defun magent-rewrite--close (rewrite)
  "Forget REWRITE."
  (magent-rewrite--stop rewrite)
  (setq magent-rewrite--all (delq rewrite magent-rewrite--all))
  (let ((overlay (magent-rewrite-overlay rewrite)))
    (with-current-buffer (overlay-buffer overlay)
      (delete-overlay overlay)
      (unless (magent-rewrite--here) (magent-rewrite-mode -1)))))

(defun magent-rewrite--reject-all ()
  "Drop every rewrite of the current buffer."
  (mapc #'magent-rewrite--close (magent-rewrite--here)))

;;;; What the daemon asks

(defun magent-rewrite--adopt (handle)
  "Return a rewrite for the invocation HANDLE, which `magent-action' started."
  (let ((invocation (or (magent-action-invocation-for handle)
                        (magent-serve-refuse "cancelled" "The rewrite has ended"))))
    (with-current-buffer (magent-action-invocation-origin-buffer invocation)
      (pcase-let* ((`(,start . ,end) (magent-rewrite--bounds))
                   (argument (magent-action-invocation-argument invocation))
                   (instruction (if (equal argument "") (magent-rewrite--read "Rewrite: ") argument))
                   (rewrite (magent-rewrite--open start end)))
        (magent-rewrite--begin rewrite instruction)
        (magent-rewrite--follow rewrite invocation)
        rewrite))))

(defun magent-rewrite--describe (params)
  "Return the passage of the invocation in PARAMS, with its surroundings."
  (let* ((handle (alist-get 'handle params))
         (rewrite (or (magent-rewrite--for handle) (magent-rewrite--adopt handle))))
    (magent-rewrite--in-passage rewrite
      (when (magent-secrets-buffer-p (current-buffer)) ; the daemon's list is known by now
        (magent-serve-refuse "denied" "This buffer's text is never sent to a model"))
      (let ((file (magent-secrets-file))
            (instructions (magent-rewrite-instructions rewrite)))
        `((instruction . ,(car instructions))
          (earlier . ,(vconcat (reverse (cdr instructions))))
          (attempt . ,(or (magent-rewrite-attempt rewrite) :null))
          (text . ,(magent-rewrite-original rewrite))
          (before . ,(magent-rewrite--beside start (- magent-rewrite--context)))
          (after . ,(magent-rewrite--beside end magent-rewrite--context))
          (mode . ,(symbol-name major-mode))
          (file . ,(if file (file-local-name file) :null)))))))

(defun magent-rewrite--beside (position distance)
  "Return the text from POSITION to DISTANCE characters away.
It ends at a line's edge, so that no credential is cut and escapes its mask."
  (save-excursion
    (goto-char (+ position distance))
    (cond ((> distance 0) (unless (eobp) (goto-char (max position (pos-bol)))))
          ((not (bobp)) (goto-char (min position (pos-bol 2)))))
    (buffer-substring-no-properties position (point))))

(defun magent-rewrite--show (params)
  "Draw the replacement in PARAMS."
  (let-alist params
    (when-let* ((rewrite (magent-rewrite--for .handle)))
      (setf (magent-rewrite-text rewrite) .text)
      (if .is_whole (magent-rewrite--settle rewrite 'ready) (magent-rewrite--draw rewrite))
      nil)))

(magent-serve "_magent/rewrite/passage" #'magent-rewrite--describe)
(magent-serve "_magent/rewrite/show" #'magent-rewrite--show)

(provide 'magent-rewrite)
;;; magent-rewrite.el ends here
