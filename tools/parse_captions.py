#!/usr/bin/env python
"""The same as `wssgg parse_captions`."""

import sys

from wssgg_d2.cli import main

if __name__ == "__main__":
    sys.exit(main(["parse_captions", *sys.argv[1:]]))
