;;; magent-review-draw.el --- Draw the review buffer -*- lexical-binding: t -*-

;;; Commentary:

;; The text is a unified diff, with a heading for each file.  Every character
;; names the section that it is part of.  What is folded is not inserted.

;;; Code:

(require 'cl-lib)
(require 'diff-mode)
(require 'let-alist)
(require 'magent-review)

(defface magent-review-heading '((t :inherit bold :extend t :overline t))
  "Face for a file's heading in the review buffer."
  :group 'magent)

(defface magent-review-comment '((t :inherit (italic font-lock-keyword-face)))
  "Face for a comment that is yet to be sent."
  :group 'magent)

(cl-defstruct (magent-review-section (:constructor magent-review-section (kind file &optional hunk))
                                     (:copier nil))
  "A part of the review buffer.
KIND is `file', `hunk', `child', or `comment' for a comment whose hunk has gone.
For the last two, FILE is the child or the comment."
  kind file hunk)

(defvar-local magent-review-listing nil "What the daemon last said awaits review.")

(defvar-local magent-review-folded nil "A hash table of the keys of the folded sections.")

(defun magent-review-section-key (section)
  "Return what SECTION is known by from one drawing to the next."
  (let ((file (magent-review-section-file section))
        (hunk (magent-review-section-hunk section)))
    (list (magent-review-section-kind section)
          (or (alist-get 'path file) (alist-get 'id file))
          (and hunk (substring (alist-get 'id hunk) 0 (string-search ":" (alist-get 'id hunk)))))))

(defun magent-review-section-at (&optional position)
  "Return the section at POSITION, or at point."
  (get-text-property (min (or position (point)) (max 1 (1- (point-max)))) 'magent-review-section))

(defun magent-review-section-start (&optional position)
  "Return where the section at POSITION, or at point, begins."
  (previous-single-property-change (min (1+ (or position (point))) (point-max))
                                   'magent-review-section nil (point-min)))

;;;; Text

(defun magent-review-draw--face (face format &rest arguments)
  "Return FORMAT with ARGUMENTS, on one line and in FACE."
  (propertize (string-replace "\n" "^J" (apply #'format format arguments)) 'font-lock-face face))

(defun magent-review-draw--count (count noun)
  "Return COUNT and NOUN, in the plural if need be."
  (format "%d %s%s" count noun (if (= count 1) "" "s")))

(defun magent-review-draw--section (section &rest texts)
  "Insert TEXTS as SECTION."
  (let ((start (point)))
    (apply #'insert texts)
    (put-text-property start (point) 'magent-review-section section)))

(defun magent-review-draw--comment (comment)
  "Return the lines of COMMENT, which may be nil."
  (mapconcat (lambda (line)
               (concat (magent-review-draw--face 'magent-review-comment "# %s" line) "\n"))
             (and comment (split-string (alist-get 'text comment) "\n"))))

(defun magent-review-draw--heading (file folded unsaved)
  "Return the heading of FILE, which may be FOLDED and UNSAVED."
  (let-alist file
    (concat (magent-review-draw--face 'magent-review-heading "%-9s %s%s" .status
                                      (if .source (concat .source " → ") "") .name)
            (and (> .added 0)
                 (magent-review-draw--face '(success magent-review-heading) " +%d" .added))
            (and (> .removed 0)
                 (magent-review-draw--face '(error magent-review-heading) " -%d" .removed))
            (when-let* ((notes (append .notes (and unsaved '("with your unsaved edits")))))
              (magent-review-draw--face '(shadow magent-review-heading) "  (%s)"
                                        (string-join notes "; ")))
            (cond ((seq-empty-p .hunks) nil)
                  (folded (magent-review-draw--face 'magent-review-heading "…"))
                  (t (magent-review-draw--file-header file)))
            (propertize "\n" 'font-lock-face 'magent-review-heading))))

(defun magent-review-draw--file-header (file)
  "Return the hidden lines by which `diff-mode' knows FILE."
  (let-alist file
    (propertize (format "\n--- %1$s\n+++ %1$s" (string-replace "\n" "^J" .name))
                'invisible 'magent-review)))

(defun magent-review-draw--file (file comment-on unsaved)
  "Insert FILE, which may be UNSAVED.  COMMENT-ON takes out the comment on an id."
  (let* ((section (magent-review-section 'file file))
         (folded (gethash (magent-review-section-key section) magent-review-folded))
         (hunks (alist-get 'hunks file)))
    (magent-review-draw--section
     section (magent-review-draw--heading file folded unsaved)
     (magent-review-draw--comment (funcall comment-on (alist-get 'id file))))
    (seq-doseq (hunk hunks)
      (let ((comment (funcall comment-on (alist-get 'id hunk))))
        (unless folded (magent-review-draw--hunk file hunk comment))))))

(defun magent-review-draw--hunk (file hunk comment)
  "Insert HUNK of FILE, and its COMMENT."
  (let* ((section (magent-review-section 'hunk file hunk))
         (folded (gethash (magent-review-section-key section) magent-review-folded))
         (text (alist-get 'text hunk))
         (end (string-search "\n" text)))
    (magent-review-draw--section
     section (substring text 0 end)
     (if (alist-get 'edited hunk) (magent-review-draw--face 'warning " with your edits") "")
     (if folded "…\n" (substring text end))
     (magent-review-draw--comment comment))))

(defun magent-review-draw--listing ()
  "Insert `magent-review-listing'."
  (let-alist magent-review-listing
    (let ((comments (append .comments nil))
          (unsaved (mapcan #'magent-review-names (magent-review-unsaved-buffers))))
      (insert (magent-review-draw--summary) "\n\n")
      (seq-doseq (child .children)
        (magent-review-draw--section
         (magent-review-section 'child child)
         (magent-review-draw--face 'magent-review-heading "%-9s %s" "child"
                                   (alist-get 'title child))
         (magent-review-draw--face 'shadow "  (%s of its own to review)"
                                   (magent-review-draw--count (alist-get 'files child) "file"))
         "\n"))
      (seq-doseq (file .files)
        (let ((path (alist-get 'path file)))
          (magent-review-draw--file
           file
           (lambda (id)
             (when-let* ((comment (seq-find (lambda (each)
                                              (and (equal (alist-get 'id each) id)
                                                   (equal (alist-get 'path each) path)))
                                            comments)))
               (setq comments (delq comment comments))
               comment))
           (member path unsaved))))
      (when (> .unlisted 0)
        (insert (magent-review-draw--face 'shadow "%s will appear as you deal with these."
                                          (magent-review-draw--count .unlisted "more file"))
                "\n"))
      (dolist (comment comments)
        (magent-review-draw--section
         (magent-review-section 'comment comment)
         (magent-review-draw--face 'magent-review-heading "%-9s %s:%d" "comment"
                                   (alist-get 'name comment) (max 1 (alist-get 'line comment)))
         "\n" (magent-review-draw--comment comment))))))

(defun magent-review-draw--summary ()
  "Return the buffer's first line."
  (let-alist magent-review-listing
    (let ((count (+ (length .files) .unlisted)))
      (concat (magent-review-draw--face
               'bold "%s to review"
               (if (zerop count) "Nothing" (magent-review-draw--count count "file")))
              (and (> (length .comments) 0)
                   (magent-review-draw--face
                    'magent-review-comment ", %s to send"
                    (magent-review-draw--count (length .comments) "comment")))
              (magent-review-draw--face 'shadow "  %s" .title)))))

(defun magent-review-draw-keep-faces (limit)
  "Let our faces stand up to LIMIT, where `diff-mode' has put its own."
  (while (< (point) limit)
    (let ((end (next-single-property-change (point) 'font-lock-face nil limit)))
      (when (get-text-property (point) 'font-lock-face)
        (remove-text-properties (point) end '(face nil)))
      (goto-char end))))

;;;; Keeping the user's place

(defun magent-review-draw--place (position)
  "Return POSITION as the keys of its section and those around it, and an offset."
  (when-let* ((section (magent-review-section-at position)))
    (let* ((start (magent-review-section-start position))
           (keys (lambda (step)
                   (cl-loop for at = start then (funcall step at) repeat 200
                            for each = (and at (magent-review-section-at at)) while each
                            collect (magent-review-section-key each)))))
      (cons (- position start)
            (append (funcall keys (lambda (at)
                                    (next-single-property-change at 'magent-review-section)))
                    (funcall keys (lambda (at)
                                    (and (> at 1) (magent-review-section-start (1- at))))))))))

(defun magent-review-draw--starts ()
  "Return a hash table of where each section begins, by its key."
  (let ((starts (make-hash-table :test #'equal))
        (position (point-max)))
    (while (setq position (previous-single-property-change position 'magent-review-section))
      (when-let* ((section (magent-review-section-at position)))
        (puthash (magent-review-section-key section) position starts)))
    starts))

(defun magent-review-draw--position (place starts)
  "Return where PLACE is now, by STARTS.  If it has gone, that is the next section."
  (if-let* ((start (gethash (cadr place) starts)))
      (min (+ start (car place))
           (1- (next-single-property-change start 'magent-review-section nil (point-max))))
    (seq-some (lambda (key) (gethash key starts)) (cddr place))))

(defun magent-review-draw ()
  "Draw the listing anew, keeping the place of point and of each window."
  (magent-gradually-defer-gc)
  (let* ((inhibit-read-only t)
         (inhibit-modification-hooks t)
         (was-empty (not (next-single-property-change (point-min) 'magent-review-section)))
         (place (magent-review-draw--place (point)))
         (views (mapcar (lambda (window)
                          (list window (magent-review-draw--place (window-point window))
                                (count-screen-lines (window-start window)
                                                    (save-excursion
                                                      (goto-char (window-point window))
                                                      (pos-bol))
                                                    nil window)))
                        (get-buffer-window-list nil nil t))))
    (delete-all-overlays)
    (erase-buffer)
    (magent-review-draw--listing)
    (set-buffer-modified-p nil)
    (let* ((starts (magent-review-draw--starts))
           (top (or (and (or was-empty place)
                         (next-single-property-change (point-min) 'magent-review-section))
                    (point-min))))
      (pcase-dolist (`(,window ,its-place ,lines) views)
        (goto-char (or (magent-review-draw--position its-place starts) top))
        (set-window-point window (point))
        (set-window-start window (save-excursion
                                   (vertical-motion (- (if was-empty (point) (min lines 200)))
                                                    window)
                                   (point))
                          'noforce))
      (goto-char (or (magent-review-draw--position place starts) top)))))

(provide 'magent-review-draw)
;;; magent-review-draw.el ends here
