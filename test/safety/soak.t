#!/bin/sh
# A short run of scripts/soak.
exec python3 -B test/safety/soak.py --connections 8 --calls 400 --kills 4
