"""``python -m verify`` is the ``lemmacheck`` command."""

import sys
from pathlib import Path

if __name__ == "__main__":
    # Python puts the working folder on the path, where a user's `numerics` or `theorems` would hide ours.
    if sys.path[0] == str(Path.cwd()) != str(Path(__file__).parents[1]):
        del sys.path[0]
    from verify.cli import main

    main()
