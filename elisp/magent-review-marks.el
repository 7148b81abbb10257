;;; magent-review-marks.el --- Unaccepted changes, where the code is -*- lexical-binding: t -*-

;;; Commentary:

;; Marks the changed lines in the fringe, or in a terminal in the margin.  The
;; mode stays on after the last mark has gone, so that a verdict can be taken back.

;;; Code:

(require 'cl-lib)
(require 'let-alist)
(require 'magent-review)

(autoload 'magent-review-changes "magent-review-buffer" nil t)

(defface magent-review-added '((t :inherit success))
  "Face for the mark of a line that the agent added."
  :group 'magent)

(defface magent-review-changed '((t :inherit warning))
  "Face for the mark of a line that the agent changed."
  :group 'magent)

(defface magent-review-removed '((t :inherit error))
  "Face for the mark of a place where the agent removed lines."
  :group 'magent)

(defconst magent-review-marks--limit 2000
  "How many lines of a buffer to mark.  After that, only the first of each change.")

(defvar-local magent-review-marks--session nil "The id of the session whose changes are marked.")
(defvar-local magent-review-marks--listing nil)
(defvar-local magent-review-marks--asked 0 "How many listings have been asked for.")
(defvar-local magent-review-marks--margin nil "Non-nil if the margin is there for the marks.")

(defvar-keymap magent-review-marks-command-map
  :doc "Commands for the marked changes, which their mode puts under a prefix."
  "n" #'magent-review-next-change
  "p" #'magent-review-previous-change
  "a" #'magent-review-accept-change
  "k" #'magent-review-reject-change
  "u" #'magent-review-take-back-change
  "c" #'magent-review-comment-on-change
  "=" #'magent-review-changes)

(dolist (command '(magent-review-next-change magent-review-previous-change
                   magent-review-accept-change magent-review-reject-change))
  (put command 'repeat-map 'magent-review-marks-command-map))

(defvar-keymap magent-review-marks-mode-map
  :doc "Keymap of `magent-review-marks-mode'."
  "C-c =" magent-review-marks-command-map)

(define-minor-mode magent-review-marks-mode
  "Mark the agent's unaccepted changes.  Magent turns this on by itself.

\\{magent-review-marks-mode-map}"
  :lighter (:eval (and (magent-review-marks--file) " Review"))
  :interactive nil
  (unless magent-review-marks-mode
    (magent-review-marks--remove)
    (magent-review-marks--use-margin nil)))

;;;; Drawing

(defun magent-review-marks--params ()
  "Return the parameters that list this buffer's changes, as the buffer has them."
  (let ((names (vconcat (magent-review-names))))
    `((only . ,names) (buffers . ,names))))

(defun magent-review-marks-update (&optional sessions)
  "Mark the changes of the first of SESSIONS that has any in this buffer."
  (let ((buffer (current-buffer))
        (sessions (or sessions (magent-review-sessions-here)))
        (number (setq magent-review-marks--asked (1+ magent-review-marks--asked)))
        (tick (buffer-chars-modified-tick)))
    (magent-review-request
     (car sessions) 'list (magent-review-marks--params)
     (lambda (listing)
       (when (buffer-live-p buffer)
         (with-current-buffer buffer
           (cond ((/= number magent-review-marks--asked))
                 ((/= tick (buffer-chars-modified-tick)) (magent-review-marks-update sessions))
                 ((and (seq-empty-p (alist-get 'files listing)) (cdr sessions))
                  (magent-review-marks-update (cdr sessions)))
                 (t (magent-review-marks--draw (car sessions) listing))))))
     #'ignore)))

(defun magent-review-marks--file ()
  "Return this buffer's file, as the daemon last listed it."
  (car (append (alist-get 'files magent-review-marks--listing) nil)))

(defun magent-review-marks-session ()
  "Return the id of the session that has changes marked here, or nil."
  (and (magent-review-marks--file) magent-review-marks--session))

(defun magent-review-marks--remove ()
  "Remove the marks."
  (save-restriction
    (widen)
    (remove-overlays nil nil 'magent-review t)))

(defun magent-review-marks--draw (session listing)
  "Mark what LISTING says that SESSION changed in this buffer."
  (setq magent-review-marks--session session
        magent-review-marks--listing listing)
  (magent-review-marks--remove)
  (let ((hunks (alist-get 'hunks (magent-review-marks--file)))
        (in-margin (or (not (display-graphic-p)) (zerop (car (window-fringes)))))
        (room magent-review-marks--limit)
        (at 1))
    (magent-review-marks--use-margin (and in-margin (not (seq-empty-p hunks))))
    (save-excursion
      (save-restriction
        (widen)
        (goto-char (point-min))
        (seq-doseq (hunk hunks)
          (let (start)
            (seq-doseq (edit (alist-get 'edits hunk))
              (seq-let (line added removed) edit
                (forward-line (- line at))
                (setq at line start (or start (point)))
                (save-excursion
                  (when (eobp) (forward-line (if (bolp) -1 0)) (setq start (min start (point))))
                  (dotimes (_ (max 1 (min added room)))
                    (magent-review-marks--mark added removed in-margin)
                    (forward-line)))
                (setq room (- room added))))
            (let* ((edits (alist-get 'edits hunk))
                   (last (elt edits (1- (length edits)))))
              (magent-review-marks--overlay start (pos-bol (1+ (max 1 (elt last 1))))
                                            'magent-review-hunk hunk))))))
    (magent-review-marks-mode)))

(defun magent-review-marks--overlay (start end property value)
  "Make an overlay from START to END whose PROPERTY is VALUE."
  (let ((overlay (make-overlay start end nil t)))
    (overlay-put overlay 'magent-review t)
    (overlay-put overlay property value)))

(defun magent-review-marks--mark (added removed in-margin)
  "Mark this line, IN-MARGIN or not, where ADDED lines took the place of REMOVED."
  (pcase-let ((`(,sign ,bitmap ,face)
               (cond ((zerop added) '("-" right-triangle magent-review-removed))
                     ((zerop removed) '("+" magent-review-bar magent-review-added))
                     (t '("~" magent-review-bar magent-review-changed)))))
    (magent-review-marks--overlay
     (point) (min (1+ (point)) (point-max)) 'before-string
     (propertize " " 'display (if in-margin
                                  `((margin left-margin) ,(propertize sign 'face face))
                                `(left-fringe ,bitmap ,face))))))

(defun magent-review-marks--use-margin (wanted)
  "Give the buffer a margin if it is WANTED and it has none, or take ours away."
  (when (if wanted (zerop (or left-margin-width 0)) magent-review-marks--margin)
    (setq magent-review-marks--margin wanted
          left-margin-width (if wanted 1 0))
    (dolist (window (get-buffer-window-list nil nil t))
      (set-window-margins window left-margin-width (cdr (window-margins window))))))

(when (fboundp 'define-fringe-bitmap)
  (define-fringe-bitmap 'magent-review-bar [#b01110000] nil nil '(center t)))

;;;; Commands

(defun magent-review-marks--hunk-overlays (start end)
  "Return the overlays of the hunks between START and END."
  (seq-filter (lambda (overlay) (overlay-get overlay 'magent-review-hunk)) (overlays-in start end)))

(defun magent-review-marks--go (forward)
  "Go FORWARD or back to the start of a marked change."
  (magent-review-wait)
  (let ((starts (seq-filter (apply-partially (if forward #'< #'>) (point))
                            (mapcar #'overlay-start
                                    (magent-review-marks--hunk-overlays (point-min) (point-max))))))
    (unless starts
      (user-error "No %s change in this buffer" (if forward "next" "previous")))
    (goto-char (if forward (seq-min starts) (seq-max starts)))))

(defun magent-review-next-change ()
  "Go to the next unaccepted change in this buffer."
  (interactive)
  (magent-review-marks--go t))

(defun magent-review-previous-change ()
  "Go to the previous unaccepted change in this buffer."
  (interactive)
  (magent-review-marks--go nil))

(defun magent-review-marks--hunk ()
  "Return the hunk at point as it is now, since typing may have changed it."
  (magent-review-wait)
  (when-let* ((session magent-review-marks--session))
    (magent-review-marks--draw
     session (magent-review-call session 'list (magent-review-marks--params))))
  (overlay-get (or (car (magent-review-marks--hunk-overlays (pos-bol) (pos-bol 2)))
                   (user-error "No unaccepted change is on this line"))
               'magent-review-hunk))

(defun magent-review-marks--decide (verb)
  "Do VERB to the change at point."
  (let ((hunk (magent-review-marks--hunk)))
    (magent-review-decide magent-review-marks--session verb
                          `((,(magent-review-marks--file) . ,hunk)) #'ignore)))

(defun magent-review-accept-change ()
  "Accept the change at point."
  (interactive)
  (magent-review-marks--decide 'accept))

(defun magent-review-reject-change ()
  "Undo the change at point, and save.  The agent is told."
  (interactive)
  (magent-review-marks--decide 'reject))

(defun magent-review-take-back-change ()
  "Take back the latest acceptance or rejection of this file's session."
  (interactive)
  (magent-review-wait)
  (magent-review-take-back-in
   (or magent-review-marks--session (user-error "No agent has changed this file")) #'ignore))

(defun magent-review-comment-on-change ()
  "Write, change or remove the comment on the change at point."
  (interactive)
  (let ((hunk (magent-review-marks--hunk)))
    (magent-review-comment-on
     magent-review-marks--listing magent-review-marks--session (magent-review-marks--file) hunk
     (lambda () (message "Send your comments from the review buffer")))))

(provide 'magent-review-marks)
;;; magent-review-marks.el ends here
