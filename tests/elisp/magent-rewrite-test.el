;;; magent-rewrite-test.el --- Rewriting in place, by real keys -*- lexical-binding: t -*-

;;; Code:

(require 'magent-test-keys)

(defconst magent-test-before "(defun one () 1)\n\n(defun two ()\n  (+ 1 1))\n")
(defconst magent-test-after "(defun one () 1)\n\n(defun two ()\n  2)\n")

(defun magent-test-rewrite-shown ()
  "Return what the rewrites of the current buffer show."
  (mapconcat (lambda (overlay) (or (overlay-get overlay 'after-string) ""))
             (overlays-in (point-min) (point-max))))

(defun magent-test-rewrite-see (text)
  "Wait until a rewrite shows TEXT."
  (magent-test-until (string-search text (magent-test-rewrite-shown))))

(defun magent-test-rewrite-visit ()
  "Visit calc.el, with unsaved text, and point in the second definition."
  (magent-mode)
  (transient-mark-mode)
  (find-file "calc.el")
  (insert magent-test-before)
  (undo-boundary)
  (search-backward "(+"))

(defun magent-test-rewrite-start ()
  "Ask for a rewrite of the second definition."
  (magent-test-rewrite-visit)
  (magent-test-press "C-c m e" "Fold it"))

(ert-deftest accepting-is-one-undo-step ()
  (magent-test-rewrite-start)
  (magent-test-rewrite-see "C-c C-c accept")
  (should (equal (buffer-string) magent-test-before))
  (magent-test-press "C-c C-c")
  (should (equal (buffer-string) magent-test-after))
  (should (equal (mapcar (lambda (w) (buffer-name (window-buffer w))) (window-list)) '("calc.el")))
  (should-not (or (overlays-in 1 (point-max)) (magent-session-list) (file-exists-p "calc.el")))
  (magent-test-press "C-/")
  (should (equal (buffer-string) magent-test-before)))

(ert-deftest it-streams-and-rejecting-stops-it ()
  (magent-test-rewrite-start)
  (magent-test-rewrite-see "(defun two")
  (should-error (magent-test-press "C-c C-c") :type 'user-error)
  (magent-test-press "C-c C-k")
  (should (equal (buffer-string) magent-test-before))
  (should-not (overlays-in 1 (point-max)))
  (magent-test-until (file-exists-p "hung-up")))

(ert-deftest typing-elsewhere-is-kept ()
  (magent-test-rewrite-start)
  (magent-test-press "M-<")
  (magent-test-type ";x")
  (should-not (eq (key-binding (kbd "C-c C-c")) 'magent-rewrite-accept))
  (magent-test-press "M->")
  (magent-test-type ";y")
  (magent-test-rewrite-see "accept")
  (magent-test-press "C-a C-c C-c")
  (should (equal (buffer-string) (concat ";x" magent-test-after ";y"))))

(ert-deftest a-change-inside-is-never-overwritten ()
  (magent-test-rewrite-start)
  (magent-test-type "'")
  (magent-test-rewrite-see "changed meanwhile")
  (should-error (magent-test-press "C-c C-c") :type 'user-error)
  (should (string-search "'(+ 1 1)" (buffer-string)))
  (magent-test-press "C-c C-r" "")
  (magent-test-rewrite-see "accept")
  (magent-test-press "C-c C-c")
  (should (equal (buffer-string) magent-test-after)))

(ert-deftest the-diff-has-the-same-keys-and-gives-its-window-back ()
  (magent-test-rewrite-start)
  (magent-test-rewrite-see "accept")
  (magent-test-press "C-c C-d")
  (should (equal (buffer-name) "*Magent rewrite*"))
  (should (string-search "-  (+ 1 1))\n+  3)" (buffer-string)))
  (magent-test-press "q")
  (should (equal (buffer-name) "calc.el"))
  (magent-test-press "C-c C-d C-c C-r" "Not three")
  (should (equal (buffer-name) "calc.el"))
  (magent-test-rewrite-see "accept")
  (magent-test-press "C-c C-d C-c C-c")
  (should (one-window-p))
  (should (equal (buffer-string) magent-test-after)))

(ert-deftest a-failure-shows-and-changes-nothing ()
  (magent-test-rewrite-start)
  (magent-test-rewrite-see "output limit")
  (should-error (magent-test-press "C-c C-c") :type 'user-error)
  (should (equal (buffer-string) magent-test-before)))

(ert-deftest a-region-keeps-its-credential ()
  (magent-test-rewrite-visit)
  (let ((token (getenv "SAMPLE")))
    (magent-test-press "M->")
    (insert (format "(list \"%s\")" token))
    (magent-test-press "C-SPC C-a C-c m e" "Use vector")
    (magent-test-rewrite-see "accept")
    (magent-test-press "C-c C-c")
    (should (equal (buffer-string) (format "%s(vector \"%s\")" magent-test-before token)))))

(ert-deftest a-forbidden-file-is-not-sent ()
  (magent-test-rewrite-start)
  (magent-test-rewrite-see "The read rules keep"))

(ert-deftest it-is-an-action ()
  (magent-test-rewrite-visit)
  (magent-action-run "rewrite" :argument "Fold it")
  (magent-test-rewrite-see "accept")
  (magent-test-press "C-c C-c")
  (should (equal (buffer-string) magent-test-after)))

;;; magent-rewrite-test.el ends here
