#!/usr/bin/env python3
"""Holds the table that `fairwarp keys` prints against the manuals of one release of Slurm.

Every key that a manual defines must be in the table. So must every value of a key that is modelled:
the values of any other key share its status.
"""

import argparse
import csv
import itertools
import os
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

SKIPPED = 77

# For each manual, the sections that define keys, and where in the table those may stand.
ASSOCIATION = ("sacctmgr association",)
OTHER = ("sacctmgr other",)
SECTIONS: dict[str, dict[str, tuple[str, ...]]] = {
    "man5/slurm.conf.5": {
        "PARAMETERS": ("slurm.conf",),
        "NODE CONFIGURATION": ("slurm.conf NodeName",),
        "DOWN NODE CONFIGURATION": ("slurm.conf DownNodes",),
        "FRONTEND NODE CONFIGURATION": ("slurm.conf FrontendName",),
        "NODESET CONFIGURATION": ("slurm.conf NodeSet",),
        "PARTITION CONFIGURATION": ("slurm.conf PartitionName",),
        "POWERACTION CONFIGURATION": ("slurm.conf PowerAction",),
    },
    "man5/gres.conf.5": {"DESCRIPTION": ("gres.conf",)},
    "man5/topology.conf.5": {"DESCRIPTION|topology/.*": ("topology.conf",)},
    "man1/sacctmgr.1": {
        "GENERAL SPECIFICATIONS .*|SPECIFICATIONS FOR (ACCOUNTS|USERS)": ASSOCIATION,
        "SPECIFICATIONS FOR FLAT FILE": ASSOCIATION,
        "SPECIFICATIONS FOR QOS": ("sacctmgr qos",),
        "SPECIFICATIONS FOR RESOURCE": ("sacctmgr resource",),
        "SPECIFICATIONS FOR .*|ARCHIVE FUNCTIONALITY": OTHER + ASSOCIATION,
    },
    "man1/sbatch.1": {"OPTIONS": ("sbatch",)},
}

# The lists under these keys are of topics, or of forms that a value may take.
LISTS_NO_VALUES = {"constraint"}


def names_in(term: str) -> list[str]:
    """`-N, --nodes=<n>` defines nodes, and `after:job_id` the value after. Prose defines none."""
    text = re.sub(r'\\f[BIRP3]|\\&|"', "", term).replace("\\-", "-").strip()
    if text.startswith("-"):
        return re.findall(r"--([a-z][-a-z]*)", text)[:1]
    if text.startswith("[no]"):
        return [text[4:], "no" + text[4:]]
    found = re.match(r"([A-Za-z][-\w/]*)\s*($|[=<\[{(]|:\w)", text)
    return [found[1]] if found else []


def definitions(manual: Path) -> Iterator[tuple[str, str, str]]:
    """The section, key and value of each term. A key's own term has no value."""
    section = key = ""
    depth = 0
    lines = manual.read_text(errors="replace").splitlines()
    for line, following in itertools.pairwise(lines):
        if line.startswith(".SH"):
            section, key, depth = line[3:].strip(' "'), "", 0
        depth = max(0, depth + line.startswith(".RS") - line.startswith(".RE"))
        if not line.startswith((".TP", ".IP \\fB")):
            continue
        for name in names_in(following if line.startswith(".TP") else line[4:]):
            if depth == 0 or section.endswith(("FLAT FILE", "ARCHIVE FUNCTIONALITY")):
                key = name
                yield section, key, ""
            elif depth == 1 and key:
                yield section, key, name


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("fairwarp", type=Path)
    parser.add_argument("manuals", type=Path, help="doc/man in Slurm's source")
    arguments = parser.parse_args()
    if not arguments.manuals.is_dir():
        print(f"Not run: there is no {arguments.manuals}; see tests/lab/build-slurm")
        return 1 if os.environ.get("FAIRWARP_REQUIRE_LAB") else SKIPPED

    printed = subprocess.check_output([arguments.fairwarp, "keys", "--csv"], text=True)
    table = {
        (row["place"], row["key"].lower(), row["value"].lower()): row["status"]
        for row in csv.DictReader(printed.splitlines())
    }

    def is_accounted_for(place: str, key: str, value: str) -> bool:
        status = table.get((place, key, ""))
        shares_status = status not in (None, "modelled") or key in LISTS_NO_VALUES
        return (place, key, value) in table or shares_status

    problems = []
    for manual, sections in SECTIONS.items():
        count = 0
        for section, key, value in definitions(arguments.manuals / manual):
            places = next((p for s, p in sections.items() if re.fullmatch(s, section)), ())
            count += bool(places)
            if places and not any(is_accounted_for(p, key.lower(), value.lower()) for p in places):
                problems.append(f"{manual}, {section}: the table lacks {key} {value}")
        print(f"{manual}: {count} terms")
        if count == 0:
            problems.append(f"{manual}: no term was found; has its form changed?")
    print("\n".join(problems))
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
