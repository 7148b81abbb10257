;;; magent-skill-manager.el --- Find, install and delete skills -*- lexical-binding: t -*-

;;; Commentary:

;; The daemon fetches, checks and copies.  Emacs shows what would happen, and asks.

;;; Code:

(require 'let-alist)
(require 'magent-connection)
(require 'magent-options)
(require 'magent-show)
(require 'tabulated-list)

(defun magent-skill-manager--request (verb params then)
  "Call the skill manager's VERB with PARAMS.
THEN gets the result, and may prompt."
  (magent-connection-request
   (concat "_magent/skill-manager/" verb)
   `((_meta (magent (settings . ,(magent-options-overrides))
                    (emacs_directory . ,(expand-file-name user-emacs-directory))))
     ,@params)
   (lambda (result) (run-at-time 0 nil then result)))) ; a prompt must not hold up the drain

(defun magent-skill-manager--preview (source skill then)
  "Show what installing SKILL from SOURCE would do.
With no SKILL, ask if there are several.  THEN gets the skill's name and
the parameters that install exactly what was shown."
  (let* ((folder (if (file-remote-p default-directory) "~/" default-directory))
         (params `((source . ,source) (cwd . ,(expand-file-name folder))
                   (skill . ,(or skill :null)))))
    (message "Fetching %s..." source)
    (magent-skill-manager--request
     "preview" params
     (lambda (preview)
       (let-alist preview
         (if .choices
             (let ((default-directory folder))
               (magent-skill-manager--preview
                source (completing-read "Skill: " (append .choices nil) nil t) then))
           (display-buffer (magent-show-text "*Magent Skill Preview*"
                                             (concat .summary "\n\n" .instructions "\n")))
           (funcall then .name `((digest . ,.digest) ,@params))))))))

;;;###autoload
(defun magent-install-skill (source)
  "Install a skill from SOURCE: a folder, OWNER/REPO@SKILL or a GitHub URL.
Show the skill first, and ask once."
  (interactive "sInstall skill from (folder, OWNER/REPO@SKILL or GitHub URL): ")
  (magent-skill-manager--preview
   source nil
   (lambda (name params)
     (when (y-or-n-p (format "Install the skill %s? " name))
       (magent-skill-manager--request
        "install" params
        (lambda (result) (message "Installed %s" (alist-get 'path result))))))))

;;;###autoload
(defun magent-delete-skill ()
  "Delete one of your own skills for good.  Of a link, delete only the link."
  (interactive)
  (magent-skill-manager--request
   "list" nil
   (lambda (result)
     (if-let* ((paths (mapcar (lambda (skill) (let-alist skill (cons .name .path)))
                              (alist-get 'skills result))))
         (when-let* ((skill (assoc (completing-read "Delete skill: " paths nil t) paths))
                     ((yes-or-no-p (format "Delete %s for good? " (cdr skill)))))
           (magent-skill-manager--request
            "delete" `((name . ,(car skill)))
            (lambda (_result) (message "Deleted %s" (cdr skill)))))
       (message "You have no skills of your own")))))

;;;; Searching

(defvar-keymap magent-skill-search-mode-map
  "RET" #'magent-skill-search-preview
  "i" #'magent-skill-search-install
  "g" #'magent-find-skill)

(define-derived-mode magent-skill-search-mode tabulated-list-mode "Skills"
  "Skills that a search found.

\\{magent-skill-search-mode-map}"
  :interactive nil
  (setq tabulated-list-format [("Skill" 36 t) ("Installs" 10 nil :right-align t) ("Source" 0 t)])
  (tabulated-list-init-header))

;;;###autoload
(defun magent-find-skill (query)
  "List the most installed skills that match QUERY."
  (interactive "sFind skill: ")
  (message "Searching for %s..." query)
  (magent-skill-manager--request
   "find" `((query . ,query))
   (lambda (result)
     (with-current-buffer (get-buffer-create "*Magent Skill Search*")
       (magent-skill-search-mode)
       (setq tabulated-list-entries
             (mapcar (lambda (skill)
                       (let-alist skill
                         (list .source (vector .name (number-to-string .installs) .source))))
                     (alist-get 'skills result)))
       (tabulated-list-print)
       (pop-to-buffer (current-buffer))
       (message (if tabulated-list-entries
                    "RET previews, i installs, g searches again"
                  "No skill matches"))))))

(defun magent-skill-search--source ()
  "Return the source of the skill at point."
  (or (tabulated-list-get-id) (user-error "No skill on this line")))

(defun magent-skill-search-preview ()
  "Show the skill at point."
  (interactive nil magent-skill-search-mode)
  (magent-skill-manager--preview (magent-skill-search--source) nil #'ignore))

(defun magent-skill-search-install ()
  "Install the skill at point."
  (interactive nil magent-skill-search-mode)
  (magent-install-skill (magent-skill-search--source)))

(provide 'magent-skill-manager)
;;; magent-skill-manager.el ends here
