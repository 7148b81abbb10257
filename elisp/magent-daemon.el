;;; magent-daemon.el --- Find or start the daemon -*- lexical-binding: t -*-

;;; Commentary:

;; `magent serve --detach' starts a daemon unless one runs, and prints
;; where its address is.  So Emacs need not know Magent's folders.

;;; Code:

(require 'subr-x)

(defcustom magent-program '("magent")
  "The command that runs Magent, as a list of strings."
  :type '(repeat string)
  :group 'magent)

(defvar magent-daemon--file nil "The server.json that a daemon was last found through.")
(defvar magent-daemon--pid nil "The process id of that daemon.")

(defun magent-daemon-local-directory ()
  "Return a folder on this host, so that no process starts through TRAMP."
  (if (file-remote-p temporary-file-directory) "/" temporary-file-directory))

(defun magent-daemon-find (on-ready on-failure)
  "Find or start the daemon, without blocking.
Call ON-READY with the alist in server.json, or ON-FAILURE with a message."
  (let* ((default-directory (magent-daemon-local-directory))
         (command (ensure-list magent-program))
         (program (and command (executable-find (car command))))
         (output ""))
    (if (not program)
        (funcall on-failure
                 (format "Cannot find the program %S.  Install it with `uv tool install' \
from Magent's repository, or set `magent-program'" (car command)))
      (make-process
       :name "magent-serve"
       :command `(,program ,@(cdr command) "serve" "--detach")
       :connection-type 'pipe
       :coding 'utf-8
       :noquery t
       :filter (lambda (_process text) (setq output (concat output text)))
       :sentinel (lambda (process _event)
                   (unless (process-live-p process)
                     (magent-daemon--report process output on-ready on-failure)))))))

(defun magent-daemon--report (process output on-ready on-failure)
  "Call ON-READY or ON-FAILURE, going by PROCESS's status and its OUTPUT."
  (let* ((file (car (last (split-string output "\n" t))))
         (server (and (zerop (process-exit-status process))
                      (magent-daemon--read file))))
    (if server
        (progn (setq magent-daemon--file file
                     magent-daemon--pid (alist-get 'pid server))
               (funcall on-ready server))
      (funcall on-failure
               (format "%s\nMagent did not start.  Run `%s serve' in a terminal to see why"
                       (string-trim output)
                       (string-join (ensure-list magent-program) " "))))))

(defun magent-daemon--read (file)
  "Return the alist in the server.json FILE, or nil."
  (ignore-errors
    (with-temp-buffer
      (insert-file-contents file)
      (json-parse-buffer :object-type 'alist))))

(defun magent-daemon-wanted-p ()
  "Return non-nil if the last daemon has crashed, or another has started.
One that was told to stop removes its server.json before it exits."
  (let* ((default-directory (magent-daemon-local-directory))
         (alive (when-let* ((attributes (process-attributes magent-daemon--pid)))
                  (not (equal (alist-get 'state attributes) "Z"))))
         (pid (alist-get 'pid (magent-daemon--read magent-daemon--file))))
    (and pid (not (and alive (eql pid magent-daemon--pid))))))

(provide 'magent-daemon)
;;; magent-daemon.el ends here
