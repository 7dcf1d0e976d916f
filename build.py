"""python build.py --board ulx3s: the same as `gspped build --board ulx3s`."""

import sys

try:
    from gspped.host.cli import main
except ModuleNotFoundError as error:
    sys.exit(f"{error}. Run `make`, or `pip install .` and then this command again.")

sys.argv.insert(1, "build")
sys.exit(main())
