;;; magent-action-session.el --- List and view isolated Action sessions -*- lexical-binding: t -*-

;;; Commentary:

;; Each look at the sessions asks the daemon to say when they next change, so
;; the buffers follow running Actions and cost nothing once they are killed.

;;; Code:

(require 'let-alist)
(require 'magent-action-invocation)
(require 'outline)
(require 'tabulated-list)

(defvar-local magent-action-session--id nil "The session that this buffer shows.")
(defvar-local magent-action-session--drawn nil "The data that this buffer shows.")
(defvar magent-action-session--timer nil)

;;;; The list

(defvar-keymap magent-action-session-list-mode-map
  "RET" #'magent-action-open-session
  "k" #'magent-action-session-cancel)

(define-derived-mode magent-action-session-list-mode tabulated-list-mode "Actions"
  "List isolated Action sessions."
  :interactive nil
  (setq tabulated-list-format
        [("Started" 17 t) ("Status" 10 t) ("Action" 16 t) ("Title" 28 t) ("Scope" 0 t)])
  (setq-local revert-buffer-function #'magent-action-session--revert)
  (tabulated-list-init-header))

;;;###autoload
(defun magent-action-list-sessions ()
  "List the isolated Action sessions, newest first."
  (interactive)
  (with-current-buffer (get-buffer-create "*Magent Actions*")
    (magent-action-session-list-mode)
    (magent-action-session--revert))
  (pop-to-buffer "*Magent Actions*"))

(defun magent-action-session--draw-list (data)
  "Show the sessions in DATA."
  (setq tabulated-list-entries
        (mapcar (lambda (row)
                  (let-alist row
                    (list .id (vector (format-time-string "%F %R" .started)
                                      (magent-action-session--status .status)
                                      .action .title .scope))))
                (alist-get 'sessions data)))
  (tabulated-list-print t))

(defun magent-action-session--status (status)
  "Return STATUS with its face."
  (propertize status 'font-lock-face
              (pcase status ("completed" 'success) ("failed" 'error) (_ 'warning))))

;;;; The viewer

(defvar-keymap magent-action-session-mode-map
  "TAB" #'magent-action-session-toggle
  "<backtab>" #'magent-action-session-toggle-all
  "k" #'magent-action-session-cancel)

(define-derived-mode magent-action-session-mode special-mode "Action"
  "Show an Action's result, and the activity that led to it."
  :interactive nil
  (setq-local revert-buffer-function #'magent-action-session--revert
              outline-regexp "\\*+ "      ; all other text is indented
              outline-level (lambda () (- (match-end 0) (match-beginning 0) 1)))
  (add-to-invisibility-spec '(outline . t))
  (visual-line-mode))

;;;###autoload
(defun magent-action-open-session (id &optional keep-focus)
  "Show the Action session ID.  With KEEP-FOCUS, do not select its window."
  (interactive (list (or (tabulated-list-get-id) (magent-action-session--read))))
  (let* ((data (magent-connection-call "_magent/action/session" `((id . ,id))))
         (buffer (get-buffer-create (format "*Magent %s %s*" (alist-get 'action data) id))))
    (with-current-buffer buffer
      (unless magent-action-session--id
        (magent-action-session-mode)
        (setq magent-action-session--id id))
      (magent-action-session--draw-awaited data))
    (if keep-focus (display-buffer buffer) (pop-to-buffer buffer))
    buffer))

(defun magent-action-session--read ()
  "Ask for an Action session, and return its id."
  (let ((choices (mapcar (lambda (row)
                           (let-alist row (cons (format "%s %s %s" .title .status .id) .id)))
                         (alist-get 'sessions (magent-connection-call "_magent/action/sessions")))))
    (unless choices (user-error "No Action has run in a session of its own"))
    (cdr (assoc (completing-read "Action session: " choices nil t) choices))))

(defun magent-action-session-cancel ()
  "Cancel the Action shown here."
  (interactive nil magent-action-session-mode magent-action-session-list-mode)
  (magent-action-cancel (or magent-action-session--id (tabulated-list-get-id)
                            (user-error "There is no session here"))))

(defun magent-action-session-toggle ()
  "Fold or unfold the section at point."
  (interactive nil magent-action-session-mode)
  (outline-toggle-children))

(defun magent-action-session-toggle-all ()
  "Unfold every section or, if none is folded, fold them all."
  (interactive nil magent-action-session-mode)
  (if (memq t (magent-action-session--folds))
      (outline-show-all)
    (outline-hide-sublevels 1)))

(defun magent-action-session--folds ()
  "Return, for each heading in order, whether it is folded."
  (let (folds)
    (outline-map-region (lambda () (push (and (outline-invisible-p (pos-eol)) t) folds))
                        (point-min) (point-max))
    (nreverse folds)))

(defun magent-action-session--draw-session (data)
  "Show the session in DATA, keeping point and what the user unfolded."
  (let ((inhibit-read-only t)
        (folds (or (magent-action-session--folds) (list nil)))
        (position (point)))
    (delete-all-overlays)
    (erase-buffer)
    (let-alist data
      (pcase-dolist (`(,name . ,value)
                     `(("Action" . ,.action) ("Status" . ,(magent-action-session--status .status))
                       ("Title" . ,.title) ("Scope" . ,.scope) ("Parent" . ,(or .parent "none"))))
        (insert (format "%-8s%s\n" (concat name ":") value)))
      (insert "\n")
      (magent-action-session--section 1 "Result" .result)
      (magent-action-session--section 1 "Activity" "")
      (seq-doseq (entry .activity)
        (let-alist entry
          (magent-action-session--section 2 (format "%s (%s)" .label .status) .detail))))
    (outline-map-region (lambda () (when (if folds (pop folds) t) (outline-hide-subtree)))
                        (point-min) (point-max))
    (goto-char position)))

(defun magent-action-session--section (level heading text)
  "Insert HEADING at LEVEL, and TEXT below it."
  (insert (propertize (concat (make-string level ?*) " " heading)
                      'font-lock-face (if (= level 1) 'outline-1 'outline-2))
          "\n")
  (unless (string-empty-p text)
    (insert (replace-regexp-in-string "^" "  " (string-trim-right text)) "\n")))

;;;; Following changes

(defun magent-action-session--query ()
  "Return the method and the parameters that fetch this buffer's data."
  (if magent-action-session--id
      `("_magent/action/session" ((id . ,magent-action-session--id)))
    '("_magent/action/sessions" nil)))

(defun magent-action-session--draw (data)
  "Show DATA in this buffer, unless it is shown already."
  (unless (equal data magent-action-session--drawn)
    (setq magent-action-session--drawn data)
    (if magent-action-session--id
        (magent-action-session--draw-session data)
      (magent-action-session--draw-list data))))

(defun magent-action-session--draw-awaited (data)
  "Show DATA, and look again: the wait for it may have used up a notice of change."
  (magent-action-session--draw data)
  (magent-action-session--changed))

(defun magent-action-session--revert (&rest _)
  "Fetch and show this buffer's data."
  (magent-action-session--draw-awaited
   (apply #'magent-connection-call (magent-action-session--query))))

(defun magent-action-session--refresh ()
  "Fetch the data of each list, and of each viewer of a running Action."
  (dolist (buffer (and (magent-connection-open-p) (buffer-list)))
    (with-current-buffer buffer
      (when (or (derived-mode-p 'magent-action-session-list-mode)
                (equal (alist-get 'status magent-action-session--drawn) "running"))
        (pcase-let ((`(,method ,params) (magent-action-session--query)))
          (magent-connection-request
           method params
           (lambda (data)
             (when (buffer-live-p buffer)
               (with-current-buffer buffer (magent-action-session--draw data))))))))))

(defun magent-action-session--changed (&optional _params)
  "Refresh soon, so that a burst of changes is drawn once."
  (unless (memq magent-action-session--timer timer-list) ; TRAMP can lose a timer
    (setq magent-action-session--timer (run-at-time 0.1 nil #'magent-action-session--refresh)))
  nil)

(magent-serve "_magent/action-session/changed" #'magent-action-session--changed)
(add-hook 'magent-connection-opened-hook #'magent-action-session--changed)

(provide 'magent-action-session)
;;; magent-action-session.el ends here
