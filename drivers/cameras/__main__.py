"""Searches with one driver, and writes what it found to the process that asked."""

import os
import pickle
import sys

if __name__ == "__main__":
    # Moved aside, so that nothing that the driver prints can get into the answer.
    with os.fdopen(os.dup(1), "wb") as answer:
        os.dup2(2, 1)

        from .search import search_with

        pickle.dump(search_with(sys.argv[1]), answer)
