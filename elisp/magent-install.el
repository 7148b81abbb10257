;;; magent-install.el --- Keep this package in step with the program -*- lexical-binding: t -*-

;;; Commentary:

;; The program carries the Emacs package that matches it.

;;; Code:

(require 'magent-daemon)
(require 'package)

(defun magent-install--dependencies (folder)
  "Install what the package in FOLDER needs.  A failure leaves the old one whole."
  (let ((needs (with-temp-buffer
                 (insert-file-contents (expand-file-name "magent.el" folder))
                 (package-desc-reqs (package-buffer-info)))))
    (unless (seq-every-p (lambda (need) (apply #'package-installed-p need)) needs)
      (package-refresh-contents)
      (package-download-transaction (package-compute-transaction nil needs)))))

;;;###autoload
(defun magent-upgrade ()
  "Install and compile the Emacs package that came with the magent program."
  (interactive)
  (let* ((default-directory (magent-daemon-local-directory))
         (folder (car (apply #'process-lines `(,@(ensure-list magent-program) "elisp")))))
    (unless (package-installed-p 'magent)
      (user-error "Magent was not installed as a package.  The current one is in %s" folder))
    (when (seq-some #'package-vc-p (alist-get 'magent package-alist))
      (user-error "Magent was installed from its repository.  Use `package-vc-upgrade'"))
    (magent-install--dependencies folder)
    ;; First, or files that the new version lacks would stay.
    (dolist (installed (alist-get 'magent package-alist))
      (package-delete installed 'force 'nosave))
    (package-install-file folder)
    (message "Magent is upgraded.  Restart Emacs to use it")))

(provide 'magent-install)
;;; magent-install.el ends here
