"""The command line of scripts/bench."""

import argparse
import os
import re
import shutil
from pathlib import Path
from types import ModuleType

DESCRIPTION = """\
Times gputrace on each executor beside plain SQL and DuckDB, checks that the answers agree, and says which
targets are met. The targets are meant for 100M spans on a host with a GPU and 16 cores, which takes 50 GB of
memory and 55 GB under TMPDIR. It exits with 1 if answers disagree or something fails; a miss alone does not."""


def span_count(text: str) -> int:
    match = re.fullmatch(r"(\d+)([kMG]?)", text)
    count: int = int(match[1]) * 1000 ** " kMG".index(match[2] or " ") if match else 0
    if not 100_000 <= count <= 2 * 10**9:
        raise argparse.ArgumentTypeError(f'"{text}" is not a count from 100k to 2G, such as 500000 or 100M')
    return count


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f'"{text}" is not a whole number above 0')
    return int(text)


def parse(sections: dict[str, ModuleType]) -> argparse.Namespace:
    listing = "".join(f"\n  {name:16} {(module.__doc__ or '').strip().splitlines()[0]}"
                      for name, module in sections.items())
    parser = argparse.ArgumentParser(
        "scripts/bench", description=DESCRIPTION, epilog="sections:" + listing, allow_abbrev=False,
        formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("sections", nargs="*", metavar="SECTION", help="those to run (default: all); 'traces' stands for all that start so")
    add("--spans", type=span_count, default="10M", help="the size (default: %(default)s)")
    add("--row-spans", type=span_count, metavar="SPANS",
        help="the size of the table of traces, whose rows take 450 bytes each (default: a tenth of --spans)")
    add("--growth-spans", type=span_count, metavar="SPANS",
        help="the larger size of traces_growth, such as 1G, which needs 80 GB on the device (default: --spans)")
    add("--skip", action="append", default=[], metavar="SECTION", help="leave one out")
    add("-e", "--executor", action="append", choices=["vulkan", "cpu"], help="default: each that is usable")
    add("--threads", type=positive, default=len(os.sched_getaffinity(0)),
        help="for gputrace, parallel SQL and DuckDB alike (default: %(default)s)")
    add("--duckdb", metavar="PROGRAM", default=os.environ.get("DUCKDB"),
        help="DuckDB's command line, or 'none' (default: $DUCKDB, else duckdb if it is on PATH)")
    add("--timeout", type=positive, default=600, metavar="SECONDS", help="for one statement (default: %(default)s)")
    add("--json", type=Path, metavar="FILE", help="write the results there too, for scripts/bench-report")
    add("--installed", action="store_true", help="build nothing; use the gputrace in PG_CONFIG's tree")
    add("--server", action="store_true",
        help="use the server that the PG* variables name, as a superuser, in place of a throwaway one; "
             "this empties its engine's cache")
    add("--keep", action="store_true", help="with --server, leave the database gputrace_bench for the next run")
    add("--settings", action="store_true", help="only print the lines of postgresql.conf that this size wants")

    options = parser.parse_intermixed_args()
    for names in options.sections, options.skip:
        if "traces" in names:
            names[:] = [name for name in names if name != "traces"] + [n for n in sections if n.startswith("traces_")]
    for name in options.sections + options.skip:
        if name not in sections:
            parser.error(f'there is no section "{name}"; there are {", ".join(sections)}')
    if options.keep and not options.server:
        parser.error("--keep needs --server, since a throwaway server goes when the run ends")
    if options.json and not os.access(options.json.parent, os.W_OK):
        parser.error(f'cannot write "{options.json}"')
    if options.duckdb not in (None, "none") and not shutil.which(options.duckdb):
        parser.error(f'cannot run DuckDB as "{options.duckdb}"')
    options.duckdb = None if options.duckdb == "none" else shutil.which(options.duckdb or "duckdb")
    options.sections = [name for name in sections
                        if name in (options.sections or sections) and name not in options.skip]
    return options
