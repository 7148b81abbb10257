"""One file for each command: a docstring, `add_arguments` and `main`."""
