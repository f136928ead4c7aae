"""`python -m c45`."""

from c45.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
