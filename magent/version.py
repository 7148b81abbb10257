VERSION = "0.1.0"

# Numbers the `_magent/*` methods. The Elisp package refuses a daemon with another number.
EDITOR_PROTOCOL = 1
