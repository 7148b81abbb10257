;;; magent-remote-process.el --- A remote project's commands -*- lexical-binding: t -*-

;;; Commentary:

;; Starts a process through TRAMP and carries its bytes.  The daemon pulls the
;; output, and its script does the rest: a line of input, or a hang-up, makes
;; the command and all its children stop.

;;; Code:

(require 'let-alist)
(require 'magent-bytes)
(require 'magent-connection)
(require 'magent-json)
(require 'subr-x)

(defconst magent-remote-process--patience 20
  "Seconds after which a silent process is reported as such.")

(defconst magent-remote-process--interval 0.03
  "Seconds between looks at a process's output.")

(defconst magent-remote-process--backlog (* 512 1024)
  "How many bytes may wait for the daemon before a process is paused.")

(defconst magent-remote-process--grace 2
  "Seconds that a process has to stop before its connection is cut.")

(defvar magent-remote-process--all (make-hash-table :test #'equal)
  "The processes by key.  A key is `starting' or `unwanted' while TRAMP connects.")

(defun magent-remote-process--start (path params)
  "Start the process that PARAMS describe in the remote folder PATH."
  (let-alist params
    (let ((default-directory (file-name-as-directory path))
          (process nil))
      (unless (and (file-remote-p path) (find-file-name-handler default-directory 'make-process))
        (magent-serve-refuse "not_remote" "TRAMP does not handle %s" path))
      (puthash .key 'starting magent-remote-process--all)
      (unwind-protect
          (setq process (make-process :name "magent-remote" :command (append .argv nil)
                                      :file-handler t :coding 'binary :noquery t
                                      :filter #'magent-remote-process--collect
                                      :sentinel #'ignore))
        (let ((wanted (eq (gethash .key magent-remote-process--all) 'starting)))
          (remhash .key magent-remote-process--all)
          (when process
            (set-process-coding-system process 'binary 'binary)
            (if wanted
                (puthash .key process magent-remote-process--all)
              (delete-process process)))))
      (unless process
        (magent-serve-refuse "not_remote" "TRAMP cannot run commands in %s" path))
      t)))

(defun magent-remote-process--collect (process text)
  "Keep TEXT from PROCESS until the daemon takes it.  Pause a flood meanwhile."
  (let ((size (+ (length text) (or (process-get process 'magent-size) 0))))
    (process-put process 'magent-output (cons text (process-get process 'magent-output)))
    (process-put process 'magent-size size)
    (when (> size magent-remote-process--backlog)
      (set-process-filter process t))))

(defun magent-remote-process--take (process)
  "Return and forget the bytes that PROCESS has printed."
  (unless (process-live-p process)      ; its last words may still be in the pipe
    (while (accept-process-output process 0 nil 0)))
  (prog1 (encode-coding-string (string-join (nreverse (process-get process 'magent-output)))
                               'utf-8-unix t)
    (process-put process 'magent-output nil)
    (process-put process 'magent-size 0)
    (set-process-filter process #'magent-remote-process--collect)))

(defun magent-remote-process--converse (params answer)
  "Send the text in PARAMS to its process, and give ANSWER the next output."
  (let-alist params
    (let ((process (or (gethash .key magent-remote-process--all)
                       (magent-serve-refuse "connection_lost" "The remote command has ended"))))
      (when (and (process-live-p process) (not (equal .text "")))
        (process-send-string process .text))
      (magent-remote-process--poll process answer))))

(defun magent-remote-process--poll (process answer)
  "Give ANSWER the next output of PROCESS.  Return a function that gives up.
The filter cannot do this: TRAMP discards timers that start while it waits."
  (let ((deadline (+ (float-time) magent-remote-process--patience))
        timer)
    (setq timer
          (run-at-time
           0 magent-remote-process--interval
           (lambda ()
             ;; The bytes are copied several times, and one collection will do for all.
             (let* ((gc-cons-threshold (max gc-cons-threshold (* 8 1024 1024)))
                    (data (magent-remote-process--take process))
                    (ended (and (equal data "") (not (process-live-p process)))))
               (when (or ended (not (equal data "")) (> (float-time) deadline))
                 (cancel-timer timer)
                 (funcall answer `((data . ,(base64-encode-string data t))
                                   (ended . ,(magent-json-boolean ended)))))))))
    (lambda () (cancel-timer timer))))

(defun magent-remote-process--stop (key)
  "End the process called KEY, and all that it started."
  (let ((process (gethash key magent-remote-process--all)))
    (remhash key magent-remote-process--all)
    (cond ((processp process)
           (set-process-filter process #'ignore)
           (ignore-errors (process-send-string process "\n"))
           (run-at-time magent-remote-process--grace nil #'delete-process process))
          (process (puthash key 'unwanted magent-remote-process--all)))
    t))

(defun magent-remote-process--stop-all ()
  "End every process, since nobody is left to read it."
  (mapc #'magent-remote-process--stop (hash-table-keys magent-remote-process--all)))

(magent-bytes-serve "_magent/remote-process/start" #'magent-remote-process--start)
(magent-serve-async "_magent/remote-process/converse" #'magent-remote-process--converse)
(magent-serve "_magent/remote-process/stop"
              (lambda (params) (magent-remote-process--stop (alist-get 'key params))))
(add-hook 'magent-connection-closed-hook #'magent-remote-process--stop-all)

(provide 'magent-remote-process)
;;; magent-remote-process.el ends here
