"""Run all the benchmarks, or the groups that are named, and print a table for each."""

import argparse
import importlib
import os
import platform

GROUPS = [
    "text",
    "training",
    "decoding",
    "neural",
    "analysis",
    "browser",
    "figures",
    "arrival",
    "visitors",
    "memory",
    "files",
    "formats",
    "load",
    "neural_pages",
]

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("groups", nargs="*", metavar="group", help=", ".join(GROUPS))
groups = parser.parse_args().groups or GROUPS
if unknown_groups := set(groups) - set(GROUPS):
    parser.error(f"no such group: {', '.join(unknown_groups)}")

print(f"Python {platform.python_version()}, {platform.machine()}, {os.cpu_count()} cores")
for group in groups:
    print(f"\n### {group.capitalize()}\n\n| Work | Ours | Beside | Ratio | Target |\n{'|---' * 5}|")
    for *cells, is_target_met in importlib.import_module(f"benchmarks.{group}").run_benchmarks():
        print(
            "|",
            " | ".join(cells) + {True: ", met", False: ", **missed**", None: ""}[is_target_met],
            "|",
            flush=True,
        )
