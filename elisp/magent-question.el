;;; magent-question.el --- Answer the agent's questions -*- lexical-binding: t -*-

;;; Commentary:

;; The questions of one `ask_user' call share a buffer.  It takes the focus
;; only from its own chat, so that a key meant for another buffer cannot
;; answer it.  The answers are sent once each question has one.

;;; Code:

(require 'let-alist)
(require 'magent-session)
(require 'magent-show)
(require 'magent-visit)

(defconst magent-question--placement
  '((display-buffer-reuse-window display-buffer-at-bottom) (window-height . fit-window-to-buffer))
  "How a question is displayed, unless `display-buffer-alist' says otherwise.")

(defvar-local magent-question--request nil "What the daemon asked.")
(defvar-local magent-question--replies nil "A vector of the answers so far.")
(defvar-local magent-question--send #'ignore)

(defvar-keymap magent-question-mode-map
  "RET" #'magent-question-answer
  "<mouse-2>" #'magent-question-answer
  "<follow-link>" 'mouse-face
  "t" #'magent-question-type
  "n" #'magent-question-next
  "TAB" #'magent-question-next
  "p" #'magent-question-previous
  "<backtab>" #'magent-question-previous
  "C-c C-k" #'magent-question-decline)

(dotimes (index 9)
  (keymap-set magent-question-mode-map (number-to-string (1+ index)) #'magent-question-choose))

(define-derived-mode magent-question-mode special-mode "Question"
  "Answer the agent's questions.  Killing the buffer declines them."
  :interactive nil
  (visual-line-mode)
  (setq header-line-format
        (substitute-command-keys "\\<magent-question-mode-map>\\`1'-\\`9' choose  \
\\[magent-question-type] type  \\[quit-window] later  \\[magent-question-decline] decline"))
  (setq-local revert-buffer-function #'ignore)
  (add-hook 'kill-buffer-hook (lambda () (funcall magent-question--send nil)) nil t))

;;;; Drawing

(defun magent-question--draw ()
  "Draw the questions, and put point on the first that has no answer."
  (let ((inhibit-read-only t))
    (erase-buffer)
    (insert (format "%s asks:\n" (alist-get 'asker magent-question--request)))
    (seq-do-indexed #'magent-question--insert (alist-get 'questions magent-question--request))
    (magent-question--go-to (seq-position magent-question--replies nil))))

(defun magent-question--insert (question index)
  "Insert QUESTION, which has INDEX, with its choices."
  (let-alist question
    (let ((start (point))
          (reply (aref magent-question--replies index)))
      (insert "\n" (propertize .question 'face 'bold) "\n")
      (seq-do-indexed (lambda (choice number)
                        (magent-question--insert-line (1+ number) choice (equal choice reply) choice))
                      .choices)
      (if (and reply (not (seq-contains-p .choices reply)))
          (magent-question--insert-line "t" (if (equal reply "") "No answer" reply) t 'typed)
        (magent-question--insert-line "t" (if (length> .choices 0) "Something else…" "Type an answer…")
                                      nil 'typed))
      (put-text-property start (point) 'magent-question index))))

(defun magent-question--insert-line (key label chosen choice)
  "Insert the line for CHOICE, with its KEY and LABEL, marked if it is CHOSEN."
  (insert (if chosen (propertize "✓ " 'face 'success) "  ")
          (propertize (concat (propertize (format "%s" key) 'face 'help-key-binding) " " label)
                      'mouse-face 'highlight 'magent-choice choice)
          "\n"))

(defun magent-question--go-to (index)
  "Put point on the first choice of the question with INDEX."
  (goto-char (next-single-property-change
              (text-property-any (point-min) (point-max) 'magent-question index) 'magent-choice)))

(defun magent-question--index ()
  "Return the index of the question at point."
  (or (get-text-property (min (point) (1- (point-max))) 'magent-question) 0))

(defun magent-question--at-point ()
  "Return the question at point."
  (elt (alist-get 'questions magent-question--request) (magent-question--index)))

;;;; Answering

(defun magent-question-next (&optional count)
  "Go to the next question, or COUNT questions on."
  (interactive "p" magent-question-mode)
  (magent-question--go-to (mod (+ (magent-question--index) (or count 1))
                               (length magent-question--replies))))

(defun magent-question-previous (&optional count)
  "Go to the previous question, or COUNT questions back."
  (interactive "p" magent-question-mode)
  (magent-question-next (- (or count 1))))

(defun magent-question-choose (number)
  "Answer the question at point with its choice NUMBER, the digit that was typed."
  (interactive (list (- last-command-event ?0)) magent-question-mode)
  (let-alist (magent-question--at-point)
    (unless (<= 1 number (length .choices))
      (user-error "This question has no choice %d" number))
    (magent-question--reply (magent-question--index) (elt .choices (1- number)))))

(defun magent-question-type ()
  "Answer the question at point in your own words.  An empty answer skips it."
  (interactive nil magent-question-mode)
  (let* ((buffer (current-buffer))
         (index (magent-question--index))
         (reply (read-string "Your answer: " nil nil nil t)))
    (unless (buffer-live-p buffer)
      (kill-new reply)
      (user-error "The question was withdrawn.  Your answer is in the kill ring"))
    (magent-question--reply index reply)))

(defun magent-question-answer (&optional event)
  "Answer with the choice on this line, or where the mouse EVENT was."
  (interactive (list last-input-event) magent-question-mode)
  (when (mouse-event-p event) (mouse-set-point event))
  (let ((choice (get-text-property (max (pos-bol) (1- (pos-eol))) 'magent-choice)))
    (if (stringp choice)
        (magent-question--reply (magent-question--index) choice)
      (magent-question-type))))

(defun magent-question-decline ()
  "Answer none of the questions.  The agent goes on by its own judgement."
  (interactive nil magent-question-mode)
  (magent-show-dismiss (current-buffer)))

(defun magent-question--reply (index reply)
  "Take REPLY for the question with INDEX, and send them all if it was the last."
  (aset magent-question--replies index reply)
  (if (seq-position magent-question--replies nil)
      (magent-question--draw)
    (funcall magent-question--send magent-question--replies)
    (magent-show-dismiss (current-buffer))))

;;;; Finding

(defun magent-question-buffer (session-id)
  "Return the buffer of the open question of SESSION-ID, or nil."
  (seq-find (lambda (buffer)
              (when-let* ((request (buffer-local-value 'magent-question--request buffer)))
                (equal (alist-get 'session request) session-id)))
            (buffer-list)))

(defun magent-question-select (&optional session-id)
  "Select the open question of SESSION-ID, or of the current chat.
Return nil if there is none."
  (when-let* ((id (or session-id (and magent-session-current
                                      (magent-session-id magent-session-current))))
              (buffer (magent-question-buffer id)))
    (pop-to-buffer buffer magent-question--placement)))

(defun magent-question--ask (params answer)
  "Show the questions in PARAMS, and give ANSWER the replies."
  (let-alist params
    (let* ((session (magent-session-find .session))
           (chat (and session (magent-session-buffer session)))
           (buffer (generate-new-buffer "*Magent question*")))
      (with-current-buffer buffer
        (magent-question-mode)
        (when session (setq default-directory (magent-session-directory session)))
        (setq magent-question--request params
              magent-question--replies (make-vector (length .questions) nil)
              magent-question--send (lambda (replies) (funcall answer (or replies :null))))
        (magent-question--draw))
      (cond ((and chat (eq chat (window-buffer))) (pop-to-buffer buffer magent-question--placement))
            ((or (not chat) (get-buffer-window chat 'visible))
             (display-buffer buffer magent-question--placement)))
      (unless (eq buffer (window-buffer))
        (message "%s has a question in %s" .asker (buffer-name buffer)))
      (lambda () (magent-show-dismiss buffer)))))

(magent-serve-async "_magent/question/ask" #'magent-question--ask)
(add-hook 'magent-question-functions #'magent-question-select)

(provide 'magent-question)
;;; magent-question.el ends here
