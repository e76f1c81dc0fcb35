"""``python -m verify`` is the ``lemmacheck`` command."""

import sys
from pathlib import Path

from verify.cli import main

if __name__ == "__main__":
    # Python puts the working folder first on the path, where a user's `theorems/` would hide ours.
    if sys.path[0] == str(Path.cwd()):
        sys.path.append(sys.path.pop(0))
    main()
