VERSION = "0.2.0"

# Numbers the `_magent/*` methods. The Elisp package refuses a daemon with another number.
EDITOR_PROTOCOL = 2
