"""The Actions that ship with Magent. Each file lists its own in `ACTIONS`."""
