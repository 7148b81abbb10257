;;; magent-gradually-test.el --- Long documents, shown in steps -*- lexical-binding: t -*-

;;; Code:

(require 'magent-history)
(require 'magent-test)

(ert-deftest a-long-document-appears-whole-and-replaces-the-last ()
  (let ((text (mapconcat (lambda (n) (format "* Zoë %d\n" n)) (number-sequence 1 60000)))
        (ticks 0))
    (switch-to-buffer "*Export*")
    (insert "Old")
    (run-at-time 0 0.0001 (lambda () (setq ticks (1+ ticks))))
    (magent-gradually-with-org
     (lambda () (magent-history--show "*Export*" text #'org-mode temporary-file-directory)))
    (should (equal (buffer-string) "Old"))
    (magent-test-until (eq (buffer-local-value 'major-mode (get-buffer "*Export*")) 'org-mode))
    (should (> ticks 5))
    (set-buffer (window-buffer))
    (should (equal (list (buffer-name) (point) (buffer-modified-p) buffer-undo-list)
                   '("*Export*" 1 nil nil)))
    (should (equal (buffer-string) text))
    (goto-char (1- (point-max)))
    (should (equal (org-element-property :raw-value (org-element-at-point)) "Zoë 60000"))))

;;; magent-gradually-test.el ends here
