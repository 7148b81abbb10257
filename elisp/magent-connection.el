;;; magent-connection.el --- The one WebSocket to the daemon -*- lexical-binding: t -*-

;;; Commentary:

;; JSON-RPC in both directions.  The first request connects.
;;
;; Process filters are re-entered whenever Lisp waits, so the socket's filter
;; only queues messages, and a timer hands them out in order.

;;; Code:

(require 'let-alist)
(require 'magent-daemon)
(require 'magent-gradually)
(require 'magent-json)
(require 'magent-serve)

(eval-and-compile
  (unless (require 'websocket nil t)
    (user-error "Magent needs the package websocket.  Install it with `package-install'")))

(defconst magent-connection-protocol 2
  "The version of the `_magent/*' methods that this package speaks.")

(defconst magent-connection--max-bytes (* 48 1024 1024)
  "The largest message to send.  The daemon hangs up a little above it.")

(defconst magent-connection--slice 0.02
  "Seconds after which the drain lets Emacs read a key and redraw.")

(defvar magent-connection-opened-hook nil
  "Run after each handshake, before any waiting request is sent.")

(defvar magent-connection-closed-hook nil
  "Run when the connection has gone.")

(defvar magent-connection-route-function #'ignore
  "Function that takes each message that no `magent-serve' handler is for.
It returns non-nil if it found a taker.")

(defvar magent-connection-facts nil
  "What the daemon told Emacs in the latest handshake, as an alist.")

(defvar magent-connection--socket nil)
(defvar magent-connection--state nil "One of nil, `connecting' and `open'.")
(defvar magent-connection--last-id 0)
(defvar magent-connection--pending nil "Alist of (ID ON-SUCCESS . ON-FAILURE).")
(defvar magent-connection--unsent nil "JSON texts that await the handshake, newest first.")
(defvar magent-connection--inbox nil "Functions for the drain to call, newest first.")
(defvar magent-connection--due nil "Older ones that the drain has taken, oldest first.")
(defvar magent-connection--timer nil)
(defvar magent-connection--sweeper nil "Repeating timer that makes up for a lost one.")
(defvar magent-connection--draining nil)
(defvar magent-connection--greeting nil "Non-nil while sending the handshake.")

;;;; Sending

(defun magent-connection-open-p ()
  "Return non-nil if Emacs is connected to the daemon."
  (eq magent-connection--state 'open))

(defun magent-connection-request (method params &optional on-success on-failure)
  "Call METHOD with PARAMS, connecting if need be, and return the request's id.
ON-SUCCESS gets the result.  ON-FAILURE gets an alist with `code' and
`message', and by default shows that message."
  (let* ((id (setq magent-connection--last-id (1+ magent-connection--last-id)))
         (text (magent-connection--encode `((id . ,id) (method . ,method) (params . ,params)))))
    (push `(,id ,(or on-success #'ignore) . ,(or on-failure #'magent-connection-show-error))
          magent-connection--pending)
    (cond ((> (string-bytes text) magent-connection--max-bytes)
           (magent-connection--fail id "That is too large to send.  Name large files instead"))
          ((or (magent-connection-open-p) magent-connection--greeting)
           (magent-connection--write text))
          (t (push text magent-connection--unsent)
             (magent-connection-start)))
    id))

(defun magent-connection-call (method &optional params seconds)
  "Call METHOD with PARAMS and wait for its result, for SECONDS or 30.
For commands that the user runs, never for a callback of this file."
  (let* ((deadline (+ (float-time) (or seconds 30)))
         (outcome nil)
         (id (magent-connection-request
              method params
              (lambda (result) (setq outcome (list result)))
              (lambda (failure) (setq outcome (or (alist-get 'message failure) "Failed"))))))
    (unwind-protect
        (while (and (not outcome) (< (float-time) deadline))
          (accept-process-output nil 0.005))
      (unless outcome (magent-connection-cancel id)))
    (if (consp outcome)
        (car outcome)
      (user-error "%s" (or outcome "Magent did not answer in time")))))

(defun magent-connection-cancel (id)
  "Ask the daemon to give up on the request ID."
  (magent-connection-notify "$/cancel_request" `((requestId . ,id))))

(defun magent-connection-notify (method params)
  "Send the notification METHOD with PARAMS.  Without a daemon, do nothing."
  (let ((text (magent-connection--encode `((method . ,method) (params . ,params)))))
    (pcase magent-connection--state
      ('open (magent-connection--write text))
      ('connecting (push text magent-connection--unsent)))))

(defun magent-connection-respond (id result &optional failure)
  "Answer the daemon's request ID with RESULT, or with the alist FAILURE."
  (when (magent-connection-open-p)
    (let ((text (magent-connection--encode
                 `((id . ,id) ,(if failure `(error . ,failure) `(result . ,result))))))
      (if (> (string-bytes text) magent-connection--max-bytes)
          (magent-connection-respond id nil (magent-serve-failure "The answer is too large"))
        (magent-connection--write text)))))

(defun magent-connection--encode (fields)
  "Return the JSON-RPC message that holds the alist FIELDS."
  (magent-json-serialize (cons '(jsonrpc . "2.0") fields)))

(defun magent-connection--write (text)
  "Send TEXT."
  (condition-case nil
      (let ((inhibit-quit t))           ; half a frame would corrupt the stream
        (process-send-string (websocket-conn magent-connection--socket)
                             (magent-connection--frame text)))
    (error (magent-connection-close))))

(defun magent-connection--frame (text)
  "Return TEXT as a WebSocket frame whose mask is zero.
`websocket-send-text' masks byte by byte, which stops Emacs for a second for
every 3 MB.  A mask protects proxies, and there is none on the way."
  (let* ((bytes (if (multibyte-string-p text) (encode-coding-string text 'utf-8-unix) text))
         (size (length bytes)))
    (concat "\x81"                      ; a whole text; the next byte's top bit says masked
            (cond ((< size 126) (unibyte-string (logior #x80 size)))
                  ((< size 65536) (concat "\xfe" (websocket-to-bytes size 2)))
                  (t (concat "\xff" (websocket-to-bytes size 8))))
            "\0\0\0\0" bytes)))

(defun magent-connection-show-error (failure)
  "Tell the user of FAILURE."
  (message "Magent: %s" (alist-get 'message failure)))

;;;; Connecting

(defun magent-connection-start ()
  "Start connecting, unless that is done or under way."
  (unless magent-connection--state
    (setq magent-connection--state 'connecting
          magent-connection--sweeper (run-at-time 1 1 #'magent-connection--drain))
    (magent-daemon-find #'magent-connection--open #'magent-connection-close)))

(defun magent-connection--open (server)
  "Open the socket that the alist SERVER describes."
  (condition-case failure
      (let ((default-directory (magent-daemon-local-directory))
            ;; With the defaults, receiving takes time quadratic in a message's size.
            (read-process-output-max (* 1024 1024))
            (process-adaptive-read-buffering nil))
        (let-alist server
          (setq magent-connection--socket
                (websocket-open
                 .url
                 :custom-header-alist `(("Authorization" . ,(concat "Bearer " .token)))
                 :on-open (magent-connection--queued #'magent-connection--handshake)
                 :on-message (magent-connection--queued #'magent-connection--receive)
                 :on-close (magent-connection--queued #'magent-connection-close)
                 :on-error #'ignore)))
        (let ((process (websocket-conn magent-connection--socket)))
          (add-function :around (process-filter process)
                        (apply-partially #'magent-connection--filter magent-connection--socket))
          (set-process-query-on-exit-flag process nil)))
    (error (magent-connection-close
            (format "Cannot reach the daemon (%s).  Run `magent stop', then try again"
                    (error-message-string failure))))))

(defun magent-connection--handshake ()
  "Introduce Emacs, then send what was waiting."
  (let ((magent-connection--greeting t))
    (magent-connection-request
     "initialize"
     `((protocolVersion . 1) (_meta (magent (protocol . ,magent-connection-protocol))))
     (lambda (result)
       (setq magent-connection--state 'open
             magent-connection-facts (let-alist result ._meta.magent))
       (run-hooks 'magent-connection-opened-hook)
       (let ((texts (nreverse magent-connection--unsent)))
         (setq magent-connection--unsent nil)
         (mapc #'magent-connection--write texts)))
     (lambda (failure) (magent-connection-close (alist-get 'message failure))))))

(defun magent-connection-close (&optional reason)
  "Drop the connection, and fail each open request with the message REASON."
  (when magent-connection--state
    (let ((socket magent-connection--socket))
      (setq magent-connection--state nil
            magent-connection--socket nil
            magent-connection--unsent nil)
      (when socket (ignore-errors (websocket-close socket))))
    (cancel-timer magent-connection--sweeper)
    (magent-serve-cancel-all)
    (run-hooks 'magent-connection-closed-hook)
    (dolist (id (nreverse (mapcar #'car magent-connection--pending)))
      (magent-connection--fail
       id (or reason "The connection to Magent was lost.  Send a prompt to go on")))))

(defun magent-connection--fail (id message)
  "Fail the request ID with MESSAGE, from the drain."
  (let ((on-failure (cdr (magent-connection--take id))))
    (magent-connection--later (lambda () (funcall on-failure (magent-serve-failure message))))))

(defun magent-connection--take (id)
  "Forget the request ID, and return its callbacks."
  (prog1 (alist-get id magent-connection--pending)
    (setf (alist-get id magent-connection--pending nil 'remove) nil)))

;;;; Receiving

(defun magent-connection--filter (socket filter process bytes)
  "Give SOCKET's own FILTER the BYTES from PROCESS, a piece at a time.
It copies all the rest for each message.  It also copies an unfinished message
for each piece, so the pieces grow with that."
  (magent-gradually-defer-gc)
  (let ((start 0))
    (while (< start (length bytes))
      (let ((end (min (length bytes)
                      (+ start (max 8192 (length (websocket-inflight-input socket)))))))
        (funcall filter process (substring bytes start end))
        (setq start end)))))

(defun magent-connection--queued (function)
  "Return a socket callback that has the drain call FUNCTION."
  (lambda (socket &rest arguments)
    (magent-connection--later
     (lambda ()
       (when (eq socket magent-connection--socket)
         (apply function arguments))))))

(defun magent-connection--later (function)
  "Have the drain call FUNCTION."
  (push function magent-connection--inbox)
  (magent-connection--drain-soon))

(defun magent-connection--drain-soon ()
  "Set the drain's timer, unless it is set."
  ;; TRAMP binds `timer-list' while it waits, so a timer made then is lost.
  (unless (memq magent-connection--timer timer-list)
    (setq magent-connection--timer (run-at-time 0 nil #'magent-connection--drain))))

(defun magent-connection--drain ()
  "Call the queued functions in order.  One that fails does not stop the rest."
  (unless magent-connection--draining
    (let ((magent-connection--draining t)
          (deadline (+ (float-time) magent-connection--slice)))
      (when (magent-connection--behind-p)
        (magent-gradually-defer-gc)
        (magent-gradually-collect))     ; which counts towards the slice
      (while (and (magent-connection--behind-p) (< (float-time) deadline))
        (unless magent-connection--due
          (setq magent-connection--due (nreverse magent-connection--inbox)
                magent-connection--inbox nil))
        (condition-case failure
            (funcall (pop magent-connection--due))
          ((error quit) (message "Magent: %s" (error-message-string failure))))))
    (when (magent-connection--behind-p)
      (magent-connection--drain-soon))))

(defun magent-connection--behind-p ()
  "Return non-nil if the drain has work to do."
  (or magent-connection--due magent-connection--inbox))

(defun magent-connection--receive (frame)
  "Act on the message in FRAME."
  (let ((message (magent-json-parse (websocket-frame-text frame))))
    (let-alist message
      (cond ((not .method)
             (when-let* ((callbacks (magent-connection--take .id)))
               (if .error (funcall (cdr callbacks) .error) (funcall (car callbacks) .result))))
            ((magent-serve-dispatch .method .id .params #'magent-connection-respond))
            ((funcall magent-connection-route-function message))
            (.id (magent-connection-respond
                  .id nil `((code . -32601)
                            (message . ,(format "Emacs has no taker for %s" .method)))))))))

(provide 'magent-connection)
;;; magent-connection.el ends here
