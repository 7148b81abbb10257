"""Finding text and files."""

from magent.tools.search.glob import glob
from magent.tools.search.grep import grep

TOOLS = (grep, glob)
