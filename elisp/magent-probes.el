;;; magent-probes.el --- Doctor's own probes of Emacs -*- lexical-binding: t -*-

;;; Commentary:

;; Each collector runs in the origin buffer, and only reads.

;;; Code:

(require 'magent-context)
(require 'magent-diagnostics)
(require 'magent-secrets)

(defconst magent-probes-bundled
  '(("emacs-runtime" :description "Emacs and the packages that Magent uses" :required t
     :data-categories ("versions") :collector magent-probes--runtime)
    ("current-buffer" :description "Facts about this buffer, without its text"
     :data-categories ("file names") :collector magent-probes--buffer)
    ("diagnostics" :description "What Flymake, Flycheck and Eglot say of this buffer"
     :data-categories ("diagnostics") :collector magent-probes--diagnostics)
    ("compilation" :description "The ends of this project's build logs"
     :data-categories ("logs") :collector magent-probes--compilation)
    ("emacs-logs" :description "Lines about Magent in *Warnings* and *Messages*"
     :data-categories ("logs") :collector magent-probes--logs)
    ("source-context" :description "The text around point" :manual-only t
     :data-categories ("source code") :collector magent-probes--source))
  "The arguments of `magent-doctor-register-probe' for each bundled probe.")

(defun magent-probes--runtime (_invocation _state)
  "Describe Emacs, and say which of Magent's dependencies it finds."
  `((emacs . ,emacs-version)
    ,@(mapcar (lambda (library)
                (cons library (cond ((featurep library) "loaded")
                                    ((locate-library (symbol-name library)) "installed")
                                    (t "not installed"))))
              '(agent-shell acp shell-maker websocket gptel))
    (curl . ,(if (executable-find "curl") "found" "not found, and agent-shell needs it"))))

(defun magent-probes--buffer (_invocation _state)
  "Describe the current buffer."
  `(,@(assq-delete-all 'parent_modes (magent-context-describe))
    (size . ,(buffer-size))
    (minor-modes . ,(mapconcat #'symbol-name local-minor-modes " "))))

(defun magent-probes--check-readable (state)
  "Signal an error unless the run with STATE may collect this buffer's text."
  (unless (and (equal (file-remote-p default-directory) (file-remote-p (alist-get 'directory state)))
               (eq (magent-secrets-kind (current-buffer)) 'file)
               (not (seq-contains-p (alist-get 'forbidden state) (magent-secrets-file))))
    (error "This buffer visits no file that may be read")))

(defun magent-probes--diagnostics (_invocation state)
  "Return what the checkers last said of the current buffer, for STATE."
  (magent-probes--check-readable state)
  `((flymake . ,(bound-and-true-p flymake-mode))
    (flycheck . ,(bound-and-true-p flycheck-mode))
    (eglot . ,(bound-and-true-p eglot--managed-mode))
    (problems . ,(mapconcat (lambda (each)
                              (format "line %d, %s: %s" (alist-get 'line each)
                                      (alist-get 'severity each) (alist-get 'message each)))
                            (take 100 (magent-diagnostics-list)) "\n"))))

(defun magent-probes--tail (buffer)
  "Return the last whole lines of BUFFER, as a list."
  (with-current-buffer buffer
    (save-excursion
      (without-restriction
        (goto-char (max (point-min) (- (point-max) 40000)))
        (unless (bolp) (forward-line))
        (split-string (buffer-substring-no-properties (point) (point-max)) "\n" t)))))

(defun magent-probes--compilation (_invocation state)
  "Return the ends of up to three build logs in the project of STATE."
  (mapcar (lambda (buffer)
            (list :buffer (buffer-name buffer)
                  :end (string-join (last (magent-probes--tail buffer) (alist-get 'log_lines state))
                                    "\n")))
          (take 3 (seq-filter (lambda (buffer)
                                (and (eq (magent-secrets-kind buffer) 'output)
                                     (with-current-buffer buffer (derived-mode-p 'compilation-mode))
                                     (magent-context-below-p buffer (alist-get 'directory state))))
                              (buffer-list)))))

(defun magent-probes--logs (_invocation state)
  "Return the related lines of Emacs's logs, as many as STATE allows."
  (mapcar (lambda (buffer)
            (let* ((case-fold-search t)
                   (related (seq-filter (apply-partially #'string-match-p
                                                         "magent\\|agent-shell\\|gptel\\|websocket")
                                        (magent-probes--tail buffer))))
              (cons (buffer-name buffer)
                    (string-join (last related (alist-get 'log_lines state)) "\n"))))
          (seq-keep #'get-buffer '("*Warnings*" "*Messages*"))))

(defun magent-probes--source (_invocation state)
  "Return up to 40 whole lines on each side of point, within the size in STATE."
  (magent-probes--check-readable state)
  (let ((reach 40))
    (while (and (>= reach 0)
                (> (- (pos-eol (1+ reach)) (pos-bol (- 1 reach))) (alist-get 'source_characters state)))
      (setq reach (1- reach)))
    (when (< reach 0)
      (error "The line at point is too long"))
    (list :first-line (line-number-at-pos (pos-bol (- 1 reach)) t)
          :text (buffer-substring-no-properties (pos-bol (- 1 reach)) (pos-eol (1+ reach))))))

(provide 'magent-probes)
;;; magent-probes.el ends here
