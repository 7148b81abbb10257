"""One file for each command: a docstring, `add_arguments` and `main`.

`--help` imports them all, so each imports the runtime inside `main`.
"""
