;;; magent-gptel-test.el --- Models from the real gptel -*- lexical-binding: t -*-

;;; Code:

(require 'magent-test)
(require 'gptel)
(mapc #'require '(gptel-openai gptel-openai-responses gptel-anthropic gptel-gemini gptel-ollama))

(cl-defstruct (magent-test-backend (:include gptel-openai)))

(defun magent-gptel-test-use (maker &rest arguments)
  "Make gptel use the scripted model, through a backend from MAKER and ARGUMENTS."
  (setq gptel-backend
        (apply maker "My Backend"
               (append arguments
                       (list :host (getenv "MODEL_HOST") :protocol "http" :stream t
                             :key (lambda () "secret-gptel-key")
                             :models '(other (small:3b :context-window 64
                                                       :request-params (:seed 7))))))
        gptel-model 'small:3b))

(defun magent-gptel-test-relay ()
  "Make gptel use a backend of a type that Magent has never heard of."
  (magent-gptel-test-use #'gptel-make-openai)
  (aset gptel-backend 0 (aref (make-magent-test-backend) 0)))

(defun magent-gptel-test-shown (regexp)
  "Return non-nil if the session was sent something that matches REGEXP."
  (string-match-p regexp (format "%S" magent-test-messages)))

(ert-deftest a-turn-works-by-export ()
  (magent-gptel-test-use (intern (getenv "MAKER")))
  (should (equal (magent-test-prompt (magent-test-session) "Hi.") "end_turn"))
  (should (magent-gptel-test-shown "Exported\\."))
  (should (magent-gptel-test-shown "(size \\. 64000)")))

(ert-deftest a-session-keeps-its-model-until-another-is-chosen ()
  (magent-gptel-test-use #'gptel-make-openai)
  (let ((session (magent-test-session)))
    (magent-test-prompt session "One.")
    (setq gptel-model 'other)
    (magent-test-prompt session "Two.")
    (magent-test-prompt session "/model")
    (should (magent-gptel-test-shown "gptel/My Backend:other"))
    (magent-test-prompt session "/model gptel/My Backend:other")
    (magent-test-prompt session "Three.")))

(ert-deftest an-expired-key-is-fetched-again ()
  (let ((keys (list "expired-key" "renewed-key")))
    (magent-gptel-test-use #'gptel-make-openai :key (lambda () (pop keys)))
    (should (equal (magent-test-prompt (magent-test-session) "Hi.") "end_turn"))))

(ert-deftest a-gptel-that-is-not-set-up-is-passed-over ()
  (let ((auth-sources nil))
    (should (string-match-p "No model is set up" (magent-test-prompt (magent-test-session) "Hi.")))
    (should-not gptel-backend)))

(ert-deftest a-turn-works-by-relay ()
  (magent-gptel-test-relay)
  (let ((session (magent-test-session)))
    (should (equal (magent-test-prompt session "### Look, é.") "end_turn"))
    (should (magent-gptel-test-shown "Pondering"))
    (should (magent-gptel-test-shown "Relayed €"))
    (should (string-match-p "HTTP 400: Not allowed" (magent-test-prompt session "Again.")))
    (should-not gptel--known-tools)
    (should-not (get-buffer " *magent-relay*"))))

(ert-deftest a-cancelled-relay-ends-its-request ()
  (magent-gptel-test-relay)
  (let ((session (magent-test-session)))
    (run-at-time 0 0.05 (lambda ()
                          (when (magent-gptel-test-shown "Stalling")
                            (magent-connection-notify
                             "session/cancel" `((sessionId . ,(magent-session-id session)))))))
    (should (equal (magent-test-prompt session "Hi.") "cancelled"))
    (magent-test-until (not (or gptel--request-alist (get-buffer " *magent-relay*"))))))

;;; magent-gptel-test.el ends here
