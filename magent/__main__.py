"""`python -m magent`, which is how the daemon is started."""

import sys

from magent.cli.main import main

sys.exit(main())
