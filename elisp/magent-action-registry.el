;;; magent-action-registry.el --- The Actions that Emacs registers -*- lexical-binding: t -*-

;;; Commentary:

;; Emacs keeps its registrations, and publishes all of them to the daemon at
;; each change and each connection.  The daemon decides which one a name means.

;;; Code:

(require 'cl-lib)
(require 'magent-connection)
(require 'seq)

(cl-defstruct (magent-action-spec (:constructor magent-action-spec--create) (:copier nil))
  "One definition of an Action.  It is also the token of its registration.
The daemon's own have no ID and no WORKFLOW.  FILE is the project file that
registered it, if one did."
  name description title exposure session-policy workflow modes requires
  source-layer source-scope id file)

(defvar magent-action-registry-changed-hook nil
  "Run after Emacs's Action registrations change.")

(defvar magent-action-registry--specs nil "The registrations, newest first.")
(defvar magent-action-registry--last-id 0)
(defvar magent-action-registry--digests nil
  "Alist of each project root and the digest of its loaded Action files.")

(defvar magent-action-registry-loading nil
  "While a project's file is evaluated, (FILE ROOT . SPECS).
That file's registrations collect in SPECS, and are not yet published.")

(defconst magent-action-registry--builtins '(doctor commit-message))

(defcustom magent-action-enabled-builtins magent-action-registry--builtins
  "The optional built-in Actions to offer.
A change made with Customize or `setopt' reaches open chats at once."
  :type `(set ,@(mapcar (lambda (name) `(const ,name)) magent-action-registry--builtins))
  :initialize #'custom-initialize-default
  :set (lambda (symbol value)
         (set-default symbol value)
         (magent-action-registry--changed))
  :group 'magent)

;;;; Registering

;;;###autoload
(cl-defun magent-action-register
    (name &key description title (exposure '(slash)) session-policy workflow modes requires
          source-layer source-scope)
  "Register the Action NAME, and return a token for `magent-action-unregister'.
WORKFLOW comes from `magent-define-workflow', and SESSION-POLICY is `current'
or `isolated'.  Both are required.  DESCRIPTION and TITLE are shown in menus.

EXPOSURE lists `slash', `interactive' or both.  MODES limits interactive use,
with (major MODE), (minor MODE), and `and' and `or' of those.  REQUIRES names
one feature or a list of them, which are loaded before each run.

SOURCE-LAYER is `builtin', `package' (the default), `user' or `project', and
a later one wins.  SOURCE-SCOPE is a project's root.  Registering the same
name, layer and scope again replaces the earlier definition."
  (let* ((loading (and (equal load-file-name (car magent-action-registry-loading))
                       magent-action-registry-loading))
         (scope (magent-action-registry-scope source-scope))
         (spec (magent-action-spec--create
                :name (if (and name (symbolp name)) (symbol-name name) name)
                :description description :title title :exposure exposure
                :session-policy session-policy :workflow workflow :modes modes
                :requires (ensure-list requires)
                :source-layer (or source-layer (if loading 'project 'package))
                :source-scope (if source-scope scope (cadr loading))
                :id (cl-incf magent-action-registry--last-id)
                :file (car loading))))
    (magent-action-registry--check spec (cadr loading))
    (if loading
        (push spec (cddr loading))
      (magent-action-registry--add spec)
      (magent-action-registry--changed))
    spec))

(defun magent-action-unregister (token)
  "Remove the registration TOKEN.  Return nil if it was stale."
  (magent-action-registry--remove (lambda (spec) (eq spec token))))

(defun magent-action-remove-source (layer &optional scope)
  "Remove the registrations of LAYER, or only those of it for the root SCOPE."
  (let ((root (magent-action-registry-scope scope)))
    (magent-action-registry--remove
     (lambda (spec)
       (and (eq layer (magent-action-spec-source-layer spec))
            (or (not scope) (equal root (magent-action-spec-source-scope spec))))))))

(defun magent-action-registry-set-project (root digest specs)
  "Make SPECS, oldest first, all that ROOT's files register.  They have DIGEST."
  (setq magent-action-registry--specs
        (seq-remove (lambda (spec)
                      (and (magent-action-spec-file spec)
                           (equal root (magent-action-spec-source-scope spec))))
                    magent-action-registry--specs))
  (setf (alist-get root magent-action-registry--digests nil 'remove #'equal) digest)
  (mapc #'magent-action-registry--add specs)
  (magent-action-registry--changed))

(defun magent-action-registry-digest (root)
  "Return the digest of the Action files loaded for ROOT, or nil."
  (cdr (assoc root magent-action-registry--digests)))

(defun magent-action-registry-spec (id)
  "Return the registration that has ID, or nil."
  (cl-find id magent-action-registry--specs :key #'magent-action-spec-id))

(defun magent-action-registry-scope (scope)
  "Return the canonical name of the root SCOPE, or nil for nil and `global'.
A remote host is not asked."
  (cond ((memq scope '(nil global)) nil)
        ((file-remote-p scope) (directory-file-name scope))
        (t (directory-file-name (file-truename (expand-file-name scope))))))

(defun magent-action-registry--add (spec)
  "Put SPEC in its slot."
  (cl-flet ((slot (each)
              (list (magent-action-spec-name each) (magent-action-spec-source-layer each)
                    (magent-action-spec-source-scope each))))
    (setq magent-action-registry--specs
          (cons spec (seq-remove (lambda (old) (equal (slot old) (slot spec)))
                                 magent-action-registry--specs)))))

(defun magent-action-registry--remove (predicate)
  "Remove the registrations that satisfy PREDICATE.  Return t if there were any."
  (when (seq-some predicate magent-action-registry--specs)
    (setq magent-action-registry--specs (seq-remove predicate magent-action-registry--specs))
    (magent-action-registry--changed)
    t))

(defun magent-action-registry--check (spec root)
  "Signal an error unless SPEC is sound.  ROOT is the project whose file made it."
  (pcase-let (((cl-struct magent-action-spec name description title exposure session-policy
                          workflow modes requires source-layer source-scope)
               spec))
    (cl-flet ((need (fine rule)
                (unless fine (error "Cannot register the Action %S: %s" name rule))))
      (need (and (stringp name) (string-match-p "\\`[A-Za-z0-9_-]+\\'" name))
            "a name holds letters, digits, _ and -")
      (need (and (string-or-null-p description) (string-or-null-p title))
            ":description and :title are strings")
      (need (and exposure (proper-list-p exposure)
                 (not (seq-difference exposure '(slash interactive))))
            ":exposure lists slash, interactive or both")
      (need (memq session-policy '(current isolated)) ":session-policy is current or isolated")
      (need (functionp workflow) ":workflow is a function from magent-define-workflow")
      (need (or (not modes) (magent-action-registry--modes-p modes))
            ":modes is (major MODE), (minor MODE), or an and or an or of those")
      (need (seq-every-p (lambda (feature) (and feature (symbolp feature))) requires)
            ":requires is a feature or a list of features")
      (need (memq source-layer '(builtin package user project))
            ":source-layer is builtin, package, user or project")
      (need (or (not root) (and (eq source-layer 'project) (equal source-scope root)))
            "a project's file registers only in its own project's layer")
      (need (or source-scope (not (eq source-layer 'project)))
            "the project layer needs a :source-scope"))
    (dolist (mode (seq-difference (flatten-tree modes) '(major minor and or)))
      (unless (or (fboundp mode) (boundp mode))
        (lwarn 'magent :warning "The Action %s has %s in its :modes, which is no mode" name mode)))))

;;;; Mode conditions

(defun magent-action-registry--modes-p (condition)
  "Return non-nil if CONDITION is a well-formed `:modes' expression."
  (pcase condition
    (`(,(or 'major 'minor) ,mode) (and (symbolp mode) (not (booleanp mode))))
    (`(,(or 'and 'or) . ,operands)
     (and operands (proper-list-p operands)
          (seq-every-p #'magent-action-registry--modes-p operands)))))

(defun magent-action-registry-modes-hold-p (condition)
  "Return non-nil if the current buffer meets the `:modes' expression CONDITION."
  (pcase condition
    ('nil t)
    (`(major ,mode) (derived-mode-p mode))
    (`(minor ,mode) (and (boundp mode) (symbol-value mode)))
    (`(and . ,operands) (seq-every-p #'magent-action-registry-modes-hold-p operands))
    (`(or . ,operands) (seq-some #'magent-action-registry-modes-hold-p operands))))

;;;; Publishing

(defun magent-action-registry--changed ()
  "Tell the daemon and the hook of a change."
  (magent-action-registry--publish)
  (run-hooks 'magent-action-registry-changed-hook))

(defun magent-action-registry--publish ()
  "Send every registration to the daemon, if it is connected."
  (when (magent-connection-open-p)
    (magent-connection-notify
     "_magent/action/publish"
     `((actions . ,(vconcat (mapcar #'magent-action-registry--row
                                    (reverse magent-action-registry--specs))))
       (digests . ,(vconcat (mapcar (lambda (entry) (vector (car entry) (cdr entry)))
                                    magent-action-registry--digests)))
       (enabledBuiltins . ,(magent-action-registry-names magent-action-enabled-builtins))))))

(defun magent-action-registry--row (spec)
  "Return SPEC as the daemon takes it."
  (pcase-let (((cl-struct magent-action-spec id name description title exposure session-policy
                          requires source-layer source-scope)
               spec))
    `((id . ,id) (name . ,name) (description . ,(or description "")) (title . ,(or title ""))
      (exposure . ,(magent-action-registry-names exposure))
      (policy . ,(symbol-name session-policy))
      (requires . ,(magent-action-registry-names requires))
      (layer . ,(symbol-name source-layer))
      (root . ,(or source-scope :null)))))

(defun magent-action-registry-names (names)
  "Return NAMES, which are symbols or strings, as a JSON array."
  (vconcat (mapcar (lambda (name) (format "%s" name)) (ensure-list names))))

(defun magent-action-registry--republish ()
  "Publish to a new connection, unless there is nothing to say."
  (when (or magent-action-registry--specs magent-action-registry--digests
            (not (equal magent-action-enabled-builtins magent-action-registry--builtins)))
    (magent-action-registry--publish)))

(add-hook 'magent-connection-opened-hook #'magent-action-registry--republish)
(magent-action-registry--republish)

(provide 'magent-action-registry)
;;; magent-action-registry.el ends here
