;;; magent-review-buffer.el --- The review buffer -*- lexical-binding: t -*-

;;; Commentary:

;; All that a session's agent changed and the user has not yet accepted, with
;; keys as in Magit.

;;; Code:

(require 'cl-lib)
(require 'diff-mode)
(require 'let-alist)
(require 'magent-review)
(require 'magent-review-draw)

(autoload 'magent-history-show-patch "magent-history")
(autoload 'magent-review-ediff-file "magent-review-ediff")

(defconst magent-review-buffer--refined-size 4000
  "The largest hunk in which to show the words that changed, in characters.")

(defvar-local magent-review-buffer--session nil "The id of the session under review.")
(defvar-local magent-review-buffer--timer nil)
(defvar-local magent-review-buffer--asked 0 "How many listings have been asked for.")
(defvar-local magent-review-buffer--shown 0 "The number of the one that is drawn.")
(defvar-local magent-review-buffer--outdated nil "The paths that have changed since, or t for all.")

(defvar-keymap magent-review-mode-map
  :doc "Keymap of `magent-review-mode'."
  :parent (make-composed-keymap special-mode-map diff-mode-map)
  "n" #'magent-review-next
  "p" #'magent-review-previous
  "M-n" #'magent-review-next-file
  "M-p" #'magent-review-previous-file
  "TAB" #'magent-review-toggle
  "<backtab>" #'magent-review-toggle-all
  "RET" #'magent-review-visit
  "a" #'magent-review-accept
  "k" #'magent-review-reject
  "A" #'magent-review-accept-all
  "K" #'magent-review-reject-all
  "u" #'magent-review-take-back
  "<remap> <undo>" #'magent-review-take-back
  "e" #'magent-review-ediff
  "c" #'magent-review-comment
  "C-c C-c" #'magent-review-send-comments)

(define-derived-mode magent-review-mode diff-mode "Review"
  "Major mode for judging what the agent changed.
A key on a hunk acts on that hunk, and on a file's heading on the whole file.

\\{magent-review-mode-map}"
  :interactive nil
  (setq buffer-read-only t
        buffer-undo-list t
        magent-review-folded (make-hash-table :test #'equal)
        ;; Or the keys that `diff-mode' has for read-only buffers would hide ours.
        minor-mode-overriding-map-alist nil
        header-line-format
        (substitute-command-keys
         (concat " \\<magent-review-mode-map>\\[magent-review-accept] accept"
                 "  \\[magent-review-reject] reject  \\`u' take back"
                 "  \\[magent-review-comment] comment  \\[magent-review-send-comments] send"
                 "  \\[magent-review-ediff] ediff  \\`?' help")))
  ;; For all hunks in view, these would start a program and a major mode each.
  (setq-local diff-refine nil
              diff-font-lock-syntax nil
              diff-font-lock-prettify nil
              revert-buffer-function #'magent-review-buffer--refresh-all)
  (add-to-invisibility-spec 'magent-review)
  (font-lock-add-keywords nil '((magent-review-draw-keep-faces)) 'append)
  (add-hook 'post-command-hook #'magent-review-buffer--refine nil t)
  (add-hook 'window-buffer-change-functions #'magent-review-buffer--entered nil t)
  (add-hook 'window-selection-change-functions #'magent-review-buffer--entered nil t)
  (add-hook 'after-save-hook #'magent-review-buffer--saved)
  (add-hook 'magent-review-changed-functions #'magent-review-buffer--changed))

;;;; Opening and following

;;;###autoload
(defun magent-review-changes (&optional whole-session)
  "Review all that the agent changed and you have not yet accepted.
That is the agent of this project's chat or, with none open, of its latest one.
With a prefix argument, WHOLE-SESSION, show every turn's changes as a patch."
  (interactive "P")
  (if whole-session
      (magent-history-show-patch)
    (magent-review-session
     (or magent-review-buffer--session
         (and (fboundp 'magent-review-marks-session) (magent-review-marks-session))
         (when-let* ((session (magent-session-here))) (magent-session-id session))
         (let ((root (magent-origin-project-root)))
           (alist-get 'sessionId
                      (magent-connection-call
                       "_magent/review/latest"
                       `((cwd . ,(or root (expand-file-name default-directory)))
                         (_meta (magent (is_project . ,(magent-json-boolean root))))))))))))

;;;###autoload
(defun magent-review-session (session)
  "Review the changes of the session whose id is SESSION.  It needs no chat."
  (pop-to-buffer
   (or (seq-find (lambda (buffer)
                   (equal session (buffer-local-value 'magent-review-buffer--session buffer)))
                 (buffer-list))
       (with-current-buffer (generate-new-buffer "*Magent review*")
         (insert "Looking for changes…\n")
         (magent-review-mode)
         (setq magent-review-buffer--session session)
         (current-buffer))))
  (magent-review-buffer--refresh-all))

(defun magent-review-buffer--refresh (&optional first)
  "Ask about what is out of date, and draw it.
If FIRST, the next command waits for that."
  (when magent-review-buffer--timer
    (cancel-timer magent-review-buffer--timer))
  (let ((buffer (current-buffer))
        (only (magent-review-buffer--outdated-paths))
        (number (cl-incf magent-review-buffer--asked)))
    (setq magent-review-buffer--outdated nil)
    (funcall (if first #'magent-review-request-first #'magent-review-request)
             magent-review-buffer--session 'list (and (listp only) `((only . ,(vconcat only))))
             (lambda (listing)
               (when (buffer-live-p buffer)
                 (with-current-buffer buffer
                   (if (> number magent-review-buffer--shown)
                       (progn (setq magent-review-buffer--shown number)
                              (magent-review-buffer--show listing only))
                     (magent-review-buffer--refresh-soon buffer only))))))))

(defun magent-review-buffer--refresh-all (&rest _)
  "Ask about every file, and draw the answer before the next command."
  (setq magent-review-buffer--outdated t)
  (magent-review-buffer--refresh 'first))

(defun magent-review-buffer--outdated-paths ()
  "Return the files to ask about, or t for all."
  (let-alist magent-review-listing
    (if (or (not magent-review-listing) .cut (eq magent-review-buffer--outdated t)
            (length> magent-review-buffer--outdated 50))
        t
      (append magent-review-buffer--outdated
              (mapcar (apply-partially #'alist-get 'path) .comments)))))

(defun magent-review-buffer--merge (files only)
  "Return the listed files, with FILES in place of those whose paths are in ONLY."
  (let ((sources (mapcar (apply-partially #'alist-get 'source) files)))
    (sort (vconcat (seq-remove (lambda (file) (or (member (alist-get 'path file) only)
                                                  (member (alist-get 'name file) sources)))
                               (alist-get 'files magent-review-listing))
                   files)
          (lambda (one other) (string< (alist-get 'path one) (alist-get 'path other))))))

(defun magent-review-buffer--show (listing only)
  "Draw LISTING, which is about the paths in ONLY, or with t about all."
  (let-alist listing
    (unless magent-review-listing
      (setq default-directory (file-name-as-directory .directory))
      (magent-review-note-files magent-review-buffer--session
                                (mapcar (apply-partially #'alist-get 'path) .files)))
    (when (listp only)
      (setf (alist-get 'files listing) (magent-review-buffer--merge .files only))))
  (push (cons 'unsaved (magent-review-unsaved-buffers)) listing)
  (unless (equal listing magent-review-listing)
    (setq magent-review-listing listing)
    (magent-review-draw)
    (magent-review-buffer--refine)))

(defun magent-review-buffer--refresh-soon (buffer paths)
  "Note that PATHS, or with t all files, are out of date in the review BUFFER.
If it is in view, refresh it in a moment."
  (with-current-buffer buffer
    (setq magent-review-buffer--outdated (or (eq paths t) (eq magent-review-buffer--outdated t)
                                             (append paths magent-review-buffer--outdated)))
    (when (and (magent-connection-open-p)
               (get-buffer-window buffer t)
               (not (memq magent-review-buffer--timer timer-list)))
      (setq magent-review-buffer--timer
            (run-at-time 0.1 nil (lambda ()
                                   (when (buffer-live-p buffer)
                                     (with-current-buffer buffer
                                       (magent-review-buffer--refresh)))))))))

(defun magent-review-buffer--changed (session _count paths)
  "Follow a change to PATHS in SESSION, which may be a child of one under review."
  (dolist (buffer (buffer-list))
    (when-let* ((reviewed (buffer-local-value 'magent-review-buffer--session buffer)))
      (cond ((equal session reviewed) (magent-review-buffer--refresh-soon buffer paths))
            ((not (magent-session-find session))
             (magent-review-buffer--refresh-soon buffer nil))))))

(defun magent-review-buffer--saved ()
  "Follow the saving of a file that an agent has changed."
  (dolist (session (magent-review-sessions-here))
    (magent-review-buffer--changed session nil (magent-review-names))))

(defun magent-review-buffer--entered (window)
  "Catch up with edits made elsewhere, as the user comes to WINDOW."
  (when (and (buffer-local-value 'magent-review-listing (window-buffer window))
             (not (minibuffer-window-active-p (selected-window)))
             (not (eq (old-selected-window) (minibuffer-window))))
    (magent-review-buffer--refresh-soon (window-buffer window) t)))

(defun magent-review-buffer--refine ()
  "Show the words that changed in the hunk at point, or in a file's first."
  (save-excursion
    (when (eq (magent-review-buffer--kind) 'file)
      (goto-char (next-single-property-change (point) 'magent-review-section nil (point-max))))
    (when (eq (magent-review-buffer--kind) 'hunk)
      (goto-char (magent-review-section-start))
      (when (and (not (get-text-property (point) 'magent-review-refined))
                 (not (gethash (magent-review-section-key (magent-review-section-at))
                               magent-review-folded))
                 (length< (alist-get 'text (magent-review-section-hunk (magent-review-section-at)))
                          magent-review-buffer--refined-size))
        (with-silent-modifications
          (put-text-property (point) (1+ (point)) 'magent-review-refined t))
        (let ((default-directory (magent-daemon-local-directory)))
          (with-demoted-errors "Magent could not refine a hunk: %S" (diff-refine-hunk)))))))

;;;; Moving and folding

(defun magent-review-buffer--kind (&optional position)
  "Return the kind of the section at POSITION, or at point."
  (when-let* ((section (magent-review-section-at position)))
    (magent-review-section-kind section)))

(defun magent-review-buffer--section (&rest kinds)
  "Return the section at point, which must be of KINDS, once it is up to date."
  (magent-review-wait)
  (unless (memq (magent-review-buffer--kind) kinds)
    (user-error "There is no %s here" (if (memq 'hunk kinds) "file or hunk" (car kinds))))
  (magent-review-section-at))

(defun magent-review-buffer--move (forward skipped)
  "Go FORWARD or back to the start of a section that is not of the kind SKIPPED."
  (magent-review-wait)
  (let ((position (point)))
    (while (and (setq position
                      (if forward
                          (next-single-property-change position 'magent-review-section)
                        (previous-single-property-change position 'magent-review-section)))
                (memq (magent-review-buffer--kind position) (list nil skipped))))
    (goto-char (or position (user-error "No %s %s" (if forward "next" "previous")
                                        (if skipped "file" "file or hunk"))))
    (let ((end (next-single-property-change position 'magent-review-section nil (point-max))))
      (when (and (eq (window-buffer) (current-buffer)) (> end (window-end nil t))
                 (not noninteractive))
        (recenter 1)))))

(defun magent-review-next ()
  "Go to the next file or hunk."
  (interactive nil magent-review-mode)
  (magent-review-buffer--move t nil))

(defun magent-review-previous ()
  "Go to the previous file or hunk."
  (interactive nil magent-review-mode)
  (magent-review-buffer--move nil nil))

(defun magent-review-next-file ()
  "Go to the next file."
  (interactive nil magent-review-mode)
  (magent-review-buffer--move t 'hunk))

(defun magent-review-previous-file ()
  "Go to the heading of this file, or from there to the previous one."
  (interactive nil magent-review-mode)
  (magent-review-buffer--move nil 'hunk))

(defun magent-review-toggle ()
  "Fold or unfold the file or hunk at point."
  (interactive nil magent-review-mode)
  (let ((key (magent-review-section-key (magent-review-buffer--section 'file 'hunk))))
    (puthash key (not (gethash key magent-review-folded)) magent-review-folded)
    (goto-char (magent-review-section-start))
    (magent-review-draw)))

(defun magent-review-toggle-all ()
  "Fold every file or, if they all are, unfold everything."
  (interactive nil magent-review-mode)
  (magent-review-wait)
  (let ((keys (mapcar (lambda (file) (magent-review-section-key (magent-review-section 'file file)))
                      (alist-get 'files magent-review-listing))))
    (if (seq-every-p (lambda (key) (gethash key magent-review-folded)) keys)
        (clrhash magent-review-folded)
      (dolist (key keys) (puthash key t magent-review-folded))
      (when (eq (magent-review-buffer--kind) 'hunk)
        (magent-review-previous-file)))
    (magent-review-draw)))

;;;; Visiting

(defun magent-review-buffer--line (section)
  "Return the line of the file that point, in SECTION, stands for."
  (let* ((file (magent-review-section-file section))
         (hunk (magent-review-section-hunk section))
         (start (magent-review-section-start))
         (end (pos-bol)))
    (if (and hunk (> end start))
        (save-excursion
          (goto-char start)
          (looking-at diff-hunk-header-re-unified)
          (+ (string-to-number (match-string 3)) (how-many "^[ +]" start end)))
      (if-let* ((first (or hunk (car (append (alist-get 'hunks file) nil)))))
          (elt (elt (alist-get 'edits first) 0) 0)
        (alist-get 'line file 1)))))

(defun magent-review-visit ()
  "Visit the source at point in another window.
On a child agent, review its changes."
  (interactive nil magent-review-mode)
  (let ((section (magent-review-buffer--section 'file 'hunk 'comment 'child)))
    (let-alist (magent-review-section-file section)
      (cond ((eq (magent-review-section-kind section) 'child) (magent-review-session .id))
            ((equal .status "deleted")
             (user-error "%s is deleted.  Reject that to have it back" .name))
            (t (let ((line (magent-review-buffer--line section)))
                 (find-file-other-window .path)
                 (magent-review-go-to-line line)))))))

(defun magent-review-ediff ()
  "Compare the file at point with itself without the changes, in Ediff."
  (interactive nil magent-review-mode)
  (let ((file (magent-review-section-file (magent-review-buffer--section 'file 'hunk))))
    (magent-review-ediff-file magent-review-buffer--session file)))

;;;; Judging

(defun magent-review-buffer--refresher ()
  "Return a function that refreshes this buffer, for the end of a command.
If a file was left alone, the buffer was out of date without knowing."
  (let ((buffer (current-buffer)))
    (lambda (&optional failed)
      (when (buffer-live-p buffer)
        (with-current-buffer buffer
          (if failed
              (magent-review-buffer--refresh-all)
            (magent-review-buffer--refresh 'first)))))))

(defun magent-review-buffer--decide (verb)
  "Do VERB to the file or hunk at point."
  (let ((section (magent-review-buffer--section 'file 'hunk)))
    (magent-review-decide magent-review-buffer--session verb
                          `((,(magent-review-section-file section)
                             . ,(magent-review-section-hunk section)))
                          (magent-review-buffer--refresher))))

(defun magent-review-buffer--decide-all (verb)
  "Do VERB to every file that is listed."
  (magent-review-wait)
  (let ((choices (mapcar #'list (alist-get 'files magent-review-listing))))
    (unless choices
      (user-error "Nothing awaits review"))
    (when (or (eq verb 'accept) (y-or-n-p "Reject all these changes? "))
      (magent-review-decide magent-review-buffer--session verb choices
                            (magent-review-buffer--refresher)))))

(defun magent-review-accept ()
  "Accept the file or hunk at point, which then leaves the review."
  (interactive nil magent-review-mode)
  (magent-review-buffer--decide 'accept))

(defun magent-review-reject ()
  "Undo the changes of the file or hunk at point, and save.  The agent is told."
  (interactive nil magent-review-mode)
  (magent-review-buffer--decide 'reject))

(defun magent-review-accept-all ()
  "Accept every file."
  (interactive nil magent-review-mode)
  (magent-review-buffer--decide-all 'accept))

(defun magent-review-reject-all ()
  "Reject every file."
  (interactive nil magent-review-mode)
  (magent-review-buffer--decide-all 'reject))

(defun magent-review-take-back ()
  "Take back the latest acceptance or rejection.  Repeat it to go further back."
  (interactive nil magent-review-mode)
  (magent-review-wait)
  (magent-review-take-back-in magent-review-buffer--session (magent-review-buffer--refresher)))

(defun magent-review-comment ()
  "Write, change or remove the comment on the file or hunk at point."
  (interactive nil magent-review-mode)
  (let ((section (magent-review-buffer--section 'file 'hunk 'comment)))
    (magent-review-comment-on magent-review-listing magent-review-buffer--session
                              (magent-review-section-file section)
                              (magent-review-section-hunk section)
                              (magent-review-buffer--refresher))))

(defun magent-review-send-comments ()
  "Send all the comments to the chat as one prompt, with their places and lines."
  (interactive nil magent-review-mode)
  (magent-review-wait)
  (magent-review-send-comments-of magent-review-buffer--session))

(provide 'magent-review-buffer)
;;; magent-review-buffer.el ends here
