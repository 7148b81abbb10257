;;; magent-gptel-test.el --- Models from the real gptel -*- lexical-binding: t -*-

;;; Code:

(require 'magent-test)
(require 'gptel)
(mapc #'require '(gptel-openai gptel-openai-responses gptel-anthropic gptel-gemini gptel-ollama
                                gptel-bedrock gptel-gh gptel-openai-oauth))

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

(defun magent-gptel-test-subscribe (model maker &rest arguments)
  "Make gptel use MODEL of a backend from MAKER and ARGUMENTS."
  (setq gptel-backend (apply maker "Paid" :host (getenv "MODEL_HOST") :protocol "http" arguments)
        gptel-model model))

(defun magent-gptel-test-try-hard ()
  "Run one turn at high effort, and return how it ended."
  (let ((session (progn (with-temp-file (expand-file-name "config.toml" (getenv "MAGENT_HOME"))
                          (insert "default_effort = \"high\"\n"))
                        (magent-test-session))))
    (magent-test-prompt session "Hi.")))

(ert-deftest copilot-works-with-its-own-token ()
  (magent-gptel-test-subscribe (intern (getenv "MODEL")) #'gptel-make-gh-copilot)
  (setf (gptel--gh-github-token gptel-backend) "logged-in"
        (gptel--gh-token gptel-backend) '(:token "secret-gptel-key"))
  (should (equal (magent-gptel-test-try-hard) "max_tokens")))

(ert-deftest chatgpt-works-with-its-own-token ()
  (magent-gptel-test-subscribe 'gpt-5.5 #'gptel-make-openai-oauth)
  (setf (gptel-openai-oauth-token gptel-backend)
        `(:access_token "secret-gptel-key" :expires_at ,(+ (float-time) 3600)))
  (should (equal (magent-gptel-test-try-hard) "end_turn")))

(ert-deftest bedrock-is-signed-as-gptel-would ()
  (setenv "AWS_PROFILE")
  (setenv "AWS_BEARER_TOKEN_BEDROCK")
  (setenv "AWS_ACCESS_KEY_ID" "made-up-id")
  (setenv "AWS_SECRET_ACCESS_KEY" "secret-gptel-key")
  (setenv "AWS_SESSION_TOKEN" "made-up-session")
  ;; gptel wants a newer curl only for model ids that hold a colon.
  (cl-letf (((symbol-function 'gptel-bedrock--curl-version) (lambda () "8.9")))
    (magent-gptel-test-subscribe 'claude-opus-4-8 #'gptel-make-bedrock :region "eu-west-1"))
  (should (equal (magent-gptel-test-try-hard) "max_tokens")))

(ert-deftest a-proxy-is-used ()
  (magent-gptel-test-use #'gptel-make-gemini)
  (setq gptel-proxy (getenv "MODEL_HOST")
        gptel-curl-extra-args '("--noproxy" ""))
  (should (equal (magent-test-prompt (magent-test-session) "Hi.") "end_turn")))

(cl-defstruct (magent-test-claude (:include gptel-anthropic)))

(ert-deftest a-relayed-claude-is-known-to-be-cut-off ()
  (magent-gptel-test-subscribe 'claude-opus-4-8 #'gptel-make-anthropic :key "secret-gptel-key"
                               :stream t :models '(claude-opus-4-8))
  (aset gptel-backend 0 (aref (make-magent-test-claude) 0))
  (should (equal (magent-test-prompt (magent-test-session) "Hi.") "max_tokens")))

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
