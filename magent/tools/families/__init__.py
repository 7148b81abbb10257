"""One file for each family of tools. Each lists its own in `TOOLS`."""
