"""Reading, writing and editing files, guarded by revisions."""

from magent.tools.files.changing import edit_file, write_file
from magent.tools.files.reading import read_file

TOOLS = (read_file, write_file, edit_file)
