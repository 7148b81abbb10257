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

(defun magent-daemon-run (arguments then)
  "Run Magent with ARGUMENTS.  THEN gets whether it succeeded, and its output.
Return nil, and call nothing, if the program cannot be found."
  (when-let* ((default-directory (magent-daemon-local-directory))
              (command (ensure-list magent-program))
              (program (executable-find (car command)))
              (output ""))
    (make-process
     :name "magent" :command `(,program ,@(cdr command) ,@arguments)
     :connection-type 'pipe :coding 'utf-8 :noquery t
     :filter (lambda (_process text) (setq output (concat output text)))
     :sentinel (lambda (process _event)
                 (unless (process-live-p process)
                   (funcall then (zerop (process-exit-status process)) output))))))

(defun magent-daemon-find (on-ready on-failure)
  "Find or start the daemon, without blocking.
Call ON-READY with the alist in server.json, or ON-FAILURE with a message."
  (unless (magent-daemon-run '("serve" "--detach")
                             (apply-partially #'magent-daemon--report on-ready on-failure))
    (funcall on-failure
             (format "Cannot find the program %S.  Install it with `uv tool install' \
from Magent's repository, or set `magent-program'" (car (ensure-list magent-program))))))

(defun magent-daemon--report (on-ready on-failure started output)
  "Call ON-READY or ON-FAILURE, by whether the daemon STARTED and by its OUTPUT."
  (let* ((file (car (last (split-string output "\n" t))))
         (server (and started (magent-daemon--read file))))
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
