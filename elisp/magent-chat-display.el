;;; magent-chat-display.el --- How a chat is drawn -*- lexical-binding: t -*-

;;; Commentary:

;; Agent-shell draws the chat.  This file keeps point at its end, spares it
;; searches of the whole buffer, and says on a folded group of calls that some
;; of them failed.

;;; Code:

(require 'comint)
(require 'let-alist)
(require 'magent-gradually)
(require 'map)
(require 'seq)

(declare-function shell-maker-busy "ext:shell-maker")
(defvar agent-shell-activity-group-header-label-function)

(defconst magent-chat-display--longest-run 50
  "The most calls in one group.  Agent-shell goes over its group for each call.")

(defvar-local magent-chat-display--run nil
  "The calls of the latest group, as (MESSAGE-ID START . IDS).
MESSAGE-ID is that of this turn's latest message, if it has one.")

(defvar-local magent-chat-display--labelled nil
  "A marker before which agent-shell's labels of prompts and answers are final.")

(defvar magent-chat-display--followed nil "The chat whose point is being looked after.")

(defun magent-chat-display-set-up ()
  "Adjust how the current chat is drawn."
  (setq-local comint-scroll-to-bottom-on-input 'this) ; typing over old text goes to the prompt
  (setq-local scroll-conservatively (max scroll-conservatively 12)) ; keeps the window full
  (setq magent-chat-display--labelled (point-min-marker))
  (add-hook 'comint-input-filter-functions #'magent-gradually-defer-gc nil t)
  ;; These are agent-shell's own business.  Advice on one that has gone does nothing.
  (advice-add 'agent-shell-chat--relabel-buffer :around #'magent-chat-display--relabel-end)
  (advice-add 'shell-maker--should-auto-scroll-p :around #'magent-chat-display--follows-p)
  (advice-add 'agent-shell-chat--upsert-overlay :filter-return #'magent-chat-display--mend-label)
  (when (boundp 'agent-shell-activity-group-header-label-function)
    (add-function :around (local 'agent-shell-activity-group-header-label-function)
                  #'magent-chat-display--group-label)))

(defun magent-chat-display--mend-label (overlay)
  "Return OVERLAY, without the number that it may have for a face.
Agent-shell names a label's category after a face, so the overlay inherits that
face's id, and each redisplay logs \"Invalid face reference\"."
  (when (and (overlayp overlay) (integerp (overlay-get overlay 'face)))
    (overlay-put overlay 'face nil))
  overlay)

(defun magent-chat-display--relabel-end (relabel &rest arguments)
  "Call RELABEL with ARGUMENTS, and let it see only the end of a chat among them.
After each update, agent-shell would go over every label in the buffer."
  (if-let* ((chat (seq-find #'buffer-live-p arguments))
            ((buffer-local-value 'magent-chat-display--labelled chat)))
      (with-current-buffer chat
        (save-excursion
          (save-restriction
            (narrow-to-region magent-chat-display--labelled (point-max))
            (apply relabel arguments)
            (magent-chat-display--note-labelled))))
    (apply relabel arguments)))

(defun magent-chat-display--note-labelled ()
  "Move the end of the final labels to a recent line of output that none touches."
  (goto-char (- (point-max) 2000))
  (goto-char (pos-bol))
  (when (and (eq (get-text-property (point) 'field) 'output)
             (looking-at-p "[ \t]*[^ \t\n]")
             (not (overlays-at (point))))
    (set-marker magent-chat-display--labelled (point))))

(defun magent-chat-display--follows-p (usual &rest arguments)
  "Return what USUAL does for ARGUMENTS, unless this chat's point is looked after.
To see whether the end is in sight, it would lay out the window for each update."
  (if (eq (current-buffer) magent-chat-display--followed) (eobp) (apply usual arguments)))

(defun magent-chat-display--group-label (usual group)
  "Return the label that the function USUAL gives GROUP, with a count of failures.
Otherwise a failed edit would be folded away under \"Edited a file\"."
  (let ((label (funcall usual group))
        (id (map-elt group :group-id))
        (failed 0))
    (dolist (call (map-nested-elt group '(:state :tool-calls)))
      (when (and (equal (cdr (assq :status (cdr call))) "failed")
                 (equal (cdr (assq :group-id (cdr call))) id))
        (setq failed (1+ failed))))
    (if (and label (> failed 0))
        (concat (propertize (format "✗ %d failed" failed) 'font-lock-face 'error) "  " label)
      label)))

(defun magent-chat-display--at-end-p (chat position)
  "Return non-nil if POSITION is at the end of CHAT.
Sending a prompt can leave point just before the hidden mark that ends it."
  (with-current-buffer chat
    (save-excursion
      (goto-char position)
      (looking-at-p "\\(?:<shell-maker-end-of-prompt>\n*\\)?\\'"))))

(defun magent-chat-display-following (chat draw)
  "Call DRAW, and keep at the end of CHAT each point that was there.
Agent-shell lets go of a point that is out of sight, as it is whenever two
updates come between redisplays.  A point that DRAW puts on a button stays."
  (let ((follows (magent-chat-display--at-end-p chat (with-current-buffer chat (point))))
        (windows (seq-filter (lambda (window)
                               (magent-chat-display--at-end-p chat (window-point window)))
                             (get-buffer-window-list chat 'no-minibuffer t))))
    (let ((magent-chat-display--followed chat)) (funcall draw))
    (when (buffer-live-p chat)
      (with-current-buffer chat
        (unless (get-text-property (point) 'agent-shell-permission-button)
          (when follows (goto-char (point-max)))
          (dolist (window windows)
            (when (eq (window-buffer window) chat)
              (set-window-point window (point-max)))))))))

(defun magent-chat-display-update (chat message draw)
  "Call DRAW to put MESSAGE in CHAT, narrowed to where that goes if this is known.
Agent-shell searches all that it can see for each call, which slows a long chat."
  (magent-chat-display-following
   chat
   (lambda ()
     (with-current-buffer chat
       (let ((start (magent-chat-display--start-of (map-nested-elt message '(params update)))))
         ;; Away from the end, agent-shell restores a point that narrowing would have moved.
         (if (not (and start (eobp) (not (buffer-narrowed-p))))
             (funcall draw)
           (magent-chat-display--narrowed start draw)))))))

(defun magent-chat-display--narrowed (start draw)
  "Call DRAW with the chat narrowed to what follows START.
Keep each window's start, which drawing while narrowed would move."
  (let ((tops (mapcar (lambda (window) (cons window (window-start window)))
                      (get-buffer-window-list nil 'no-minibuffer t))))
    (save-restriction
      (narrow-to-region start (point-max))
      (funcall draw))
    (pcase-dolist (`(,window . ,top) tops)
      (when (eq (window-buffer window) (current-buffer))
        (set-window-start window top 'noforce)))))

(defun magent-chat-display-begin-run (&optional message-id)
  "Note that a run of calls may begin at the end of this chat, after MESSAGE-ID.
Return where the last one began, since agent-shell is yet to fold it."
  (let ((start (or (cadr magent-chat-display--run) (make-marker))))
    (prog1 (marker-position start)
      (setq magent-chat-display--run (list message-id (set-marker start (point-max)))))))

(defun magent-chat-display--end-group ()
  "Have agent-shell put the next call in a new group, as it would after a message."
  (when-let* ((entry (assq :last-entry-type (bound-and-true-p agent-shell--state))))
    (setcdr entry nil)))

(defun magent-chat-display--start-of (update)
  "Note UPDATE, and return a position before all that it draws, or nil."
  (let-alist update
    (pcase-let ((`(,message-id ,start . ,ids) magent-chat-display--run))
      (cond ((not (and start (shell-maker-busy))) nil)
            ((equal .sessionUpdate "agent_thought_chunk") start)
            ((equal .sessionUpdate "agent_message_chunk")
             (if (equal .messageId message-id)
                 (and (not ids) start)
               (magent-chat-display-begin-run .messageId)))
            ((equal .sessionUpdate "tool_call")
             (when (length= ids magent-chat-display--longest-run)
               (setq start (magent-chat-display-begin-run message-id))
               (magent-chat-display--end-group))
             (push .toolCallId (cddr magent-chat-display--run))
             start)
            ((member .toolCallId ids) start)
            ;; An earlier call opens its group again, and the next update may fold that.
            (.toolCallId (set-marker start (point-min)) nil)))))

(defun magent-chat-display-fill-windows ()
  "Scroll each window that is at the end of the current chat, so that it is full.
Folding the calls of a turn would leave it mostly blank."
  (dolist (window (get-buffer-window-list nil 'no-minibuffer t))
    (when (= (window-point window) (point-max))
      (with-selected-window window (recenter -3)))))

(defun magent-chat-display-go-to-end ()
  "Put point at the end of the current chat, in each window that shows it."
  (goto-char (point-max))
  (dolist (window (get-buffer-window-list nil 'no-minibuffer t))
    (set-window-point window (point-max))))

(provide 'magent-chat-display)
;;; magent-chat-display.el ends here
