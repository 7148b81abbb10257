"""Actions as Emacs registers, drives and runs them."""
