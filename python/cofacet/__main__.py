"""``python -m cofacet`` is the command line."""

from ._cli import main

if __name__ == "__main__":
    main()
