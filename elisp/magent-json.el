;;; magent-json.el --- JSON as Magent sends it -*- lexical-binding: t -*-

;;; Commentary:

;; Objects are alists.  What comes in has nil for null and false.  What goes
;; out needs `:null' and `:false', and vectors for arrays.

;;; Code:

(defun magent-json-parse (text)
  "Return the value that the JSON TEXT holds."
  (json-parse-string text :object-type 'alist :null-object nil :false-object nil))

(defun magent-json-serialize (value)
  "Return VALUE as JSON.  Raw bytes in its strings become U+FFFD."
  (condition-case nil
      (json-serialize value)
    (wrong-type-argument (json-serialize (magent-json--clean value)))))

(defun magent-json-boolean (value)
  "Return the JSON boolean for the Lisp truth VALUE."
  (if value t :false))

(defun magent-json--clean (value)
  "Return a copy of VALUE whose strings are valid Unicode."
  (cond ((stringp value)
         (replace-regexp-in-string
          "[^\0-\ud7ff\ue000-\U0010ffff]" "\ufffd"
          (if (multibyte-string-p value) value (decode-coding-string value 'utf-8-unix))
          t t))
        ((vectorp value) (vconcat (mapcar #'magent-json--clean value)))
        ((proper-list-p value) (mapcar #'magent-json--clean value))
        ((consp value) (cons (car value) (magent-json--clean (cdr value))))
        ((hash-table-p value)
         (let ((copy (make-hash-table :test #'equal)))
           (maphash (lambda (key each)
                      (puthash (magent-json--clean key) (magent-json--clean each) copy))
                    value)
           copy))
        (t value)))

(provide 'magent-json)
;;; magent-json.el ends here
