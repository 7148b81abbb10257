;;; magent-gradually-test.el --- Long documents, shown in steps -*- lexical-binding: t -*-

;;; Code:

(require 'magent-show)
(require 'magent-test)

(ert-deftest a-long-document-appears-whole-and-replaces-the-last ()
  (let ((text (mapconcat (lambda (n) (format "* Zoë %d\n" n)) (number-sequence 1 60000)))
        (ticks 0))
    (switch-to-buffer "*Export*")
    (insert "Old")
    (run-at-time 0 0.0001 (lambda () (setq ticks (1+ ticks))))
    (magent-gradually-with-org
     (lambda () (magent-show-document "*Export*" text #'org-mode temporary-file-directory)))
    (should (equal (buffer-string) "Old"))
    (magent-test-until (eq (buffer-local-value 'major-mode (get-buffer "*Export*")) 'org-mode))
    (should (> ticks 5))
    (set-buffer (window-buffer))
    (should (equal (list (buffer-name) (point) (buffer-modified-p) buffer-undo-list)
                   '("*Export*" 1 nil nil)))
    (should (equal (buffer-string) text))
    (goto-char (1- (point-max)))
    (should (equal (org-element-property :raw-value (org-element-at-point)) "Zoë 60000"))))

(ert-deftest the-users-threshold-comes-back ()
  (setq gc-cons-threshold 900000)
  (let ((gc-cons-threshold 1000000)) (magent-gradually-defer-gc))
  (magent-gradually-defer-gc)
  (should (> gc-cons-threshold 1000000))
  (magent-test-until (= gc-cons-threshold 900000))
  (magent-gradually-defer-gc)
  (setq gc-cons-threshold 700000)
  (magent-test-until (not magent-gradually--usual))
  (should (= gc-cons-threshold 700000)))

(ert-deftest loading-keeps-every-file-name-handler ()
  (let ((before (copy-sequence file-name-handler-alist)))
    (write-region "(push '(\"^/mine:\" . ignore) file-name-handler-alist) (provide 'mine)" nil "mine.el")
    (push default-directory load-path)
    (should (magent-gradually-require 'mine))
    (should-not (magent-gradually-require 'nobodys))
    (should (equal file-name-handler-alist (cons '("^/mine:" . ignore) before)))))

;;; magent-gradually-test.el ends here
