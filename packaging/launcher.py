"""The entry point of the self-contained application."""

import multiprocessing
import sys

if __name__ == "__main__":
    # A worker is this same program started again, and takes over here.
    multiprocessing.freeze_support()

    from tsdesk.cli.main import main

    sys.exit(main())
