;;; init.el --- Options and a Workflow, as the manual of 0.1.0 shows them -*- lexical-binding: t -*-

(require 'magent-action)

(setq magent-bash-timeout 'default
      magent-skill-directories 'default
      magent-jobs-refresh-seconds 2)

(add-hook 'magent-context-provider-functions (lambda (_prompt _context _root) "From a provider."))

(magent-define-workflow my-report (_invocation)
  (let* ((run (magent-workflow-process "Run" '("sh" "-c" "printf $WORD; exit 3")
                :environment '(("WORD" . "ran")) :timeout 30 :check nil :result 'full
                :record-command nil :record-output nil))
         (failed (condition-case nil
                     (magent-workflow-process "Fail" '("false"))
                   (magent-action-step-error "failed")))
         (called (magent-workflow-callback "Wait" (lambda (done) (funcall done 'completed "called") nil)
                   :activity-input "nothing"))
         (thought (magent-workflow-agent-turn "Think" "Think."
                    :agent 'build :effort 'low :thinking 'disabled :tools '(grep)
                    :buffers '("notes" (diff-mode :required-p nil)))))
    (magent-workflow-answer "Say"
        (format "%s %s %s %s %s" (magent-action-process-result-stdout run)
                (magent-action-process-result-exit-status run) failed called thought)
      :append-argument-p t)))

(magent-action-register "report" :description "Report." :title "Report" :workflow #'my-report
                        :exposure '(slash interactive) :session-policy 'isolated
                        :modes '(major fundamental-mode) :requires 'diff-mode :source-layer 'user)

;;; init.el ends here
