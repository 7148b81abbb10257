;;; magent-recording-test.el --- Record what agent-shell sends -*- lexical-binding: t -*-

;;; Code:

(require 'magent-agent-shell)
(require 'magent-test-shell)

(ert-deftest a-chat-is-recorded ()
  (let (sent)
    (dolist (sender '(magent-agent-shell--request magent-agent-shell--notify
                                                  magent-agent-shell--respond))
      (advice-add sender :before
                  (lambda (&rest arguments)
                    (let ((message (seq-some (lambda (key) (cadr (memq key arguments)))
                                             '(:request :notification :response))))
                      (push (seq-keep (lambda (key)
                                        (when-let* ((value (map-elt message key)))
                                          (cons (intern (substring (symbol-name key) 1)) value)))
                                      '(:method :params :result))
                            sent)))))
    (magent-test-shell-open)
    (magent-test-shell-send "Allow this.")
    (magent-test-shell-press "Allow")
    (magent-test-shell-see "It is made.")
    (magent-test-shell-send "Reject this.")
    (magent-test-shell-press "Reject")
    (magent-test-shell-send "Interrupt this.")
    (magent-test-shell-see "Slowly")
    (agent-shell-interrupt t)
    (magent-test-until (eq (agent-shell-status) 'ready))
    (let ((kill-buffer-query-functions nil)) (kill-buffer))
    (setq agent-shell-session-strategy 'latest)
    (magent-test-shell-open)
    (magent-test-shell-see "It is made.")
    (write-region (json-serialize (vconcat (reverse sent))) nil (getenv "RECORDING"))))

;;; magent-recording-test.el ends here
