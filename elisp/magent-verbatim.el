;;; magent-verbatim.el --- Quote code in a prompt -*- lexical-binding: t -*-

;;; Commentary:

;; In a prompt, agent-shell takes each @NAME for a file to attach.  In quoted
;; code that would cut up the text, and could send a file that nobody chose.
;; So agent-shell is given a look-alike, and the daemon gets the true text.

;;; Code:

(defvar magent-verbatim--texts nil "Alist of look-alikes that are on their way, and their texts.")

(defun magent-verbatim (text)
  "Return what to put in a prompt so that the model reads exactly TEXT."
  (let ((look-alike (string-replace "@" "\N{FULLWIDTH COMMERCIAL AT}" text)))
    (unless (equal look-alike text)
      (setf (alist-get look-alike magent-verbatim--texts nil nil #'equal) text))
    look-alike))

(defun magent-verbatim-restore (params)
  "Put the true texts back into any prompt in PARAMS, and return PARAMS."
  (dolist (entry magent-verbatim--texts params)
    (mapc (lambda (block)
            (when (string-search (car entry) (alist-get 'text block ""))
              (setf (alist-get 'text block)
                    (string-replace (car entry) (cdr entry) (alist-get 'text block))
                    magent-verbatim--texts (remq entry magent-verbatim--texts))))
          (alist-get 'prompt params))))

(provide 'magent-verbatim)
;;; magent-verbatim.el ends here
