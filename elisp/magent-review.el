;;; magent-review.el --- Judge what the agent changed -*- lexical-binding: t -*-

;;; Commentary:

;; What the review buffer and the marks in source buffers share: the requests,
;; and news of changes.  The daemon keeps all the state.  A file or a hunk is
;; an alist as `_magent/review/list' gives it.

;;; Code:

(require 'cl-lib)
(require 'let-alist)
(require 'magent-session)
(require 'magent-verbatim)
(require 'seq)

(autoload 'magent-review-marks-update "magent-review-marks")
(declare-function magent-agent-shell-send-prompt "magent-chat")
(declare-function magent-chat-of "magent-chat")

(defcustom magent-review-mark-changes t
  "Non-nil means mark unaccepted changes in the buffers of their files."
  :type 'boolean
  :group 'magent)

(defvar magent-review-changed-functions nil
  "Functions to call when what awaits review changes, in any session.
They get the session's id, how many files await review, and a list of the
files that have just changed.")

(defvar magent-review-visited-functions nil
  "Functions to call when an agent has read or written a file.
They get the session's id, the file and a line in it.")

(defvar magent-review-comment-history nil "Comments that were read in the minibuffer.")

(defvar magent-review--sessions (make-hash-table :test #'equal)
  "For each file, the sessions that may have changes in it, newest first.")

(defvar magent-review--unanswered 0 "How many requests the next command must wait for.")

;;;; Requests

(defun magent-review-names (&optional buffer)
  "Return the names by which the daemon may know the file of BUFFER."
  (with-current-buffer (or buffer (current-buffer))
    (and buffer-file-name
         (delete-dups (list buffer-file-name
                            (expand-file-name (or buffer-file-truename buffer-file-name)))))))

(defun magent-review-unsaved-buffers ()
  "Return the buffers whose files lack some of their changes."
  (seq-filter (lambda (buffer) (and (buffer-file-name buffer) (buffer-modified-p buffer)))
              (buffer-list)))

(defun magent-review--params (session params)
  "Return PARAMS for a request about SESSION.
Unless they name `buffers', the daemon is to look at the unsaved ones."
  `((sessionId . ,session)
    (_meta . ,(magent-origin-meta "review" nil default-directory t))
    ,@params
    ,@(unless (assq 'buffers params)
        `((buffers . ,(vconcat (mapcan #'magent-review-names (magent-review-unsaved-buffers))))))))

(defun magent-review-request (session verb params &optional on-success on-failure)
  "Call the review method VERB with PARAMS, for the session whose id is SESSION.
ON-SUCCESS and ON-FAILURE are as for `magent-connection-request'."
  (magent-connection-request
   (format "_magent/review/%s" verb) (magent-review--params session params)
   ;; A little later: after the news that the request caused, and after any keys.
   (and on-success (lambda (result) (run-at-time 0.005 nil on-success result)))
   on-failure))

(defun magent-review-call (session verb &optional params)
  "Return the result of the review method VERB with PARAMS, for SESSION."
  (magent-connection-call (format "_magent/review/%s" verb) (magent-review--params session params)))

(defun magent-review-request-first (session verb params on-success)
  "Like `magent-review-request' with SESSION, VERB, PARAMS and ON-SUCCESS.
But `magent-review-wait' waits for the answer."
  (let ((counted (lambda (function)
                   (lambda (answer)
                     (setq magent-review--unanswered (max 0 (1- magent-review--unanswered)))
                     (funcall function answer)))))
    (magent-review-request session verb params (funcall counted on-success)
                           (funcall counted #'magent-connection-show-error))
    (cl-incf magent-review--unanswered)))

(defun magent-review-wait ()
  "Wait for the last command's outcome, so that a key typed ahead acts on it."
  (unwind-protect
      (while (> magent-review--unanswered 0)
        (accept-process-output nil 0.005))
    (setq magent-review--unanswered 0))) ; after a quit, no later command waits for it

;;;; Verdicts and comments

(defun magent-review--target (file hunk)
  "Return how the daemon is told of HUNK in FILE, or of all of FILE."
  `((path . ,(alist-get 'path file)) (id . ,(alist-get 'id (or hunk file)))))

(defun magent-review-decide (session verb choices then)
  "In SESSION, do VERB, `accept' or `reject', to CHOICES.
Each choice is (FILE . HUNK), where a nil HUNK stands for the whole file.
Afterwards call THEN, with whether any file was left alone."
  (when (eq verb 'reject)
    (magent-review--prepare-rejection choices))
  (magent-review-request-first
   session verb
   `((targets . ,(vconcat (mapcar (lambda (choice)
                                    (magent-review--target (car choice) (cdr choice)))
                                  choices))))
   (lambda (result)
     (magent-review--report
      result (format "%s %s" (if (eq verb 'accept) "Accepted" "Rejected")
                     (cond ((cdr choices) (format "%d files" (length (alist-get 'done result))))
                           ((cdar choices) (format "a hunk in %s" (alist-get 'name (caar choices))))
                           (t (alist-get 'name (caar choices))))))
     (funcall then (not (seq-empty-p (alist-get 'left result)))))))

(defun magent-review--prepare-rejection (choices)
  "Ask before the rejection of CHOICES saves, or takes out, the user's own edits."
  (let ((paths (mapcar (lambda (choice) (alist-get 'path (car choice))) choices)))
    (when (and (seq-some (lambda (choice) (alist-get 'edited (or (cdr choice) (car choice))))
                         choices)
               (not (y-or-n-p "Your own edits are in there, and will go too.  Reject? ")))
      (user-error "Nothing was rejected"))
    (dolist (buffer (magent-review-unsaved-buffers))
      (when (seq-intersection (magent-review-names buffer) paths)
        (unless (y-or-n-p (format "Rejecting saves %s, with your unsaved edits.  Go on? "
                                  (buffer-name buffer)))
          (user-error "Nothing was rejected"))
        (with-current-buffer buffer (save-buffer))))))

(defun magent-review-take-back-in (session then)
  "Take back the latest acceptance or rejection in SESSION.  Call THEN after it."
  (magent-review-request-first session 'take_back nil
                               (lambda (result)
                                 (magent-review--report result "Taken back")
                                 (funcall then))))

(defun magent-review--report (result success)
  "Show SUCCESS, or else the files that RESULT says were left alone."
  (let ((left (append (alist-get 'left result) nil)))
    (message "%s" (cond ((not left) success)
                        ((cdr left) (format "%s (and %d more)" (car left) (length (cdr left))))
                        (t (car left))))))

(defun magent-review-comment-on (listing session file hunk then)
  "Read a comment on HUNK, or on FILE, of SESSION's LISTING.  Call THEN after it."
  (let* ((target (magent-review--target file hunk))
         (old (seq-find (lambda (comment) (equal target (magent-review--target comment nil)))
                        (alist-get 'comments listing)))
         (text (read-string (if old "Comment (empty to remove it): " "Comment: ")
                            (alist-get 'text old) 'magent-review-comment-history nil t)))
    (magent-review-request-first session 'comment `((target . ,target) (text . ,text))
                                 (lambda (_result) (funcall then)))))

(defun magent-review-send-comments-of (session)
  "Send SESSION's comments to its chat as one prompt, opening the chat if need be."
  (require 'magent-chat)
  (let-alist (magent-review-call session 'prompt)
    (with-current-buffer (let ((default-directory (file-name-as-directory .directory)))
                           (magent-chat-of .chat))
      (magent-agent-shell-send-prompt (magent-verbatim .text))))
  (magent-review-request session 'sent nil))

;;;; News

(defun magent-review-sessions-here ()
  "Return the ids of the sessions that may have changes in this buffer's file."
  (seq-some (lambda (name) (gethash name magent-review--sessions)) (magent-review-names)))

(defun magent-review-note-files (session paths)
  "Note that SESSION may have changes in PATHS, and mark their buffers."
  (let ((noted (make-hash-table :test #'equal)))
    (dolist (path paths)
      (puthash path t noted)
      (puthash path (cons session (remove session (gethash path magent-review--sessions)))
               magent-review--sessions))
    (add-hook 'find-file-hook #'magent-review--mark)
    (dolist (buffer (and paths (buffer-list)))
      (when (seq-some (lambda (name) (gethash name noted)) (magent-review-names buffer))
        (with-current-buffer buffer (magent-review--mark))))))

(defun magent-review--mark ()
  "Keep this buffer's marks up to date, if an agent has changed its file."
  (when (and magent-review-mark-changes (magent-review-sessions-here) (magent-connection-open-p))
    (add-hook 'after-save-hook #'magent-review--mark nil t)
    (add-hook 'after-revert-hook #'magent-review--mark nil t)
    (magent-review-marks-update)))

(defun magent-review--changed (params)
  "Pass on the news in PARAMS."
  (let-alist params
    (magent-review-note-files .sessionId (append .paths nil))
    (run-hook-with-args 'magent-review-changed-functions .sessionId .files (append .paths nil))))

(defun magent-review--visited (params)
  "Pass on where, by PARAMS, an agent is working."
  (let-alist params
    (run-hook-with-args 'magent-review-visited-functions .sessionId .path .line)))

(defun magent-review--visiting (params)
  "Return those of the files in PARAMS that have a buffer or a lock."
  (vconcat (seq-filter (lambda (path) (or (find-buffer-visiting path) (file-locked-p path)))
                       (alist-get 'paths params))))

(defun magent-review-go-to-line (line)
  "Move to the start of LINE, counted in the whole buffer."
  (let ((position (save-restriction
                    (widen)
                    (goto-char (point-min))
                    (line-beginning-position (max line 1)))))
    (unless (<= (point-min) position (point-max))
      (widen))
    (goto-char position)))

(magent-serve "_magent/review/changed" #'magent-review--changed)
(magent-serve "_magent/review/visiting" #'magent-review--visiting)
(magent-serve "_magent/review/visited" #'magent-review--visited)

(provide 'magent-review)
;;; magent-review.el ends here
