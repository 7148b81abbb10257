;;; magent-test-driven.el --- Evaluate what a Python test sends -*- lexical-binding: t -*-

;;; Code:

(require 'magent-test)

(defvar magent-test-buffer (current-buffer) "Where forms are evaluated.")
(defvar magent-test-root default-directory "The folder of the session.")
(defvar magent-test-ending nil "How the turn of `magent-test-begin' ended.")
(defvar magent-test--chat nil)

(defun magent-test-obey ()
  "Answer each line of input, a form as a JSON string, with a line of JSON."
  (while t
    (let* ((form (read (json-parse-string (read-from-minibuffer ""))))
           (answer (condition-case failure
                       `((value . ,(or (with-current-buffer magent-test-buffer (eval form t)) :null)))
                     (error `((error . ,(format "%S" failure)))))))
      (send-string-to-terminal
       (encode-coding-string (concat (magent-json-serialize answer) "\n") 'utf-8-unix)))))

(defun magent-test-chat ()
  "Return the one session, opening it if need be."
  (with-memoization magent-test--chat
    (let ((magent-project-root-function (lambda () magent-test-root)))
      (magent-test-session))))

(defun magent-test-begin ()
  "Send a prompt, and do not wait for its end."
  (setq magent-test-ending nil)
  (magent-session-request
   (magent-test-chat) "session/prompt"
   `((sessionId . ,(magent-session-id (magent-test-chat)))
     (prompt . [((type . "text") (text . "Go on."))]))
   (lambda (result) (setq magent-test-ending (alist-get 'stopReason result)))
   (lambda (failure) (setq magent-test-ending (alist-get 'message failure)))))

(defun magent-test-question ()
  "Wait for a permission request, and return it."
  (magent-test-until (seq-find (lambda (message) (assq 'id message)) magent-test-messages)))

(defun magent-test-allow ()
  "Allow the latest permission request."
  (magent-connection-respond (alist-get 'id (magent-test-question))
                             '((outcome (outcome . "selected") (optionId . "allow_once"))))
  nil)

(defvar magent-test-remote-commands nil "The commands that TRAMP has sent.")
(defvar magent-test-connections nil "An entry for each time that TRAMP needed its connection.")

(defun magent-test-use-ssh (config root)
  "Reach the remote folder ROOT with the ssh settings in the file CONFIG."
  (require 'tramp-sh)
  (defvar tramp-methods)
  (push (list "-F" config) (car (alist-get 'tramp-login-args (alist-get "ssh" tramp-methods nil nil #'equal))))
  (advice-add 'tramp-send-command :before
              (lambda (_host command &rest _) (push command magent-test-remote-commands)))
  (advice-add 'tramp-maybe-open-connection :before
              (lambda (&rest _) (push "connect" magent-test-connections)))
  (setq magent-test-root root)
  nil)

(provide 'magent-test-driven)
;;; magent-test-driven.el ends here
