#!/usr/bin/env python3
"""Checks that the source's dependencies run one way, and that each type has one meaning.

The file .layers lists the folders from the bottom up, each with the folders that it builds on. A file may include
headers of its own folder, of those, and of all that they build on in turn.
"""

import argparse
import re
import sys
from pathlib import Path
from typing import Iterator

ROOT = Path(__file__).resolve().parent.parent
SOURCE_FOLDERS = ("policy", "preload", "supervisor")


def read_layers(root: Path) -> dict[str, set[str]]:
    """For each folder, all that it may use. A folder can name only those above it in the file, so there is no cycle."""
    allowed: dict[str, set[str]] = {}
    for number, line in enumerate((root / ".layers").read_text().splitlines(), 1):
        if not (words := line.split("#")[0].replace(":", " ").split()):
            continue
        folder, *below = words
        if unknown := [name for name in below if name not in allowed] + ([folder] if folder in allowed else []):
            sys.exit(f".layers:{number}: {unknown[0]} must be listed once, before the folders that use it")
        allowed[folder] = {folder}.union(*(allowed[name] for name in below))
    return allowed


def matches(root: Path, glob: str, pattern: str) -> Iterator[tuple[Path, int, str]]:
    for top in SOURCE_FOLDERS:
        for file in sorted((root / top).rglob(glob)):
            for number, line in enumerate(file.read_text().splitlines(), 1):
                if found := re.match(pattern, line):
                    yield file.relative_to(root), number, found[1]


def includes(root: Path) -> Iterator[tuple[Path, int, str]]:
    return matches(root, "*.[ch]", r'\s*#\s*include\s*["<]((?<=")[^"]*|(?:policy|preload|supervisor)/[^>]*)')


def faults(root: Path) -> Iterator[str]:
    allowed = read_layers(root)
    for file, number, header in includes(root):
        own, used = str(file.parent), str(Path(header).parent)
        if own not in allowed:
            yield f"{file}: its folder is not in .layers"
        elif used not in allowed[own]:
            yield f"{file}:{number}: {own} may not include {header}; see .layers"
    for folder in allowed:
        if not any((root / folder).glob("*.[ch]")):
            yield f".layers: {folder} has no source"
    defined: dict[str, Path] = {}
    for file, number, name in matches(root, "*.h", r"(?:struct|enum|union) (\w+) \{"):
        if defined.setdefault(name, file) != file:
            yield f"{file}:{number}: {defined[name]} already has a type named {name}"


def print_graph(root: Path) -> None:
    """Leaves out what a folder also reaches by way of another."""
    direct: dict[str, set[str]] = {folder: set() for folder in read_layers(root)}
    for file, _, header in includes(root):
        direct[str(file.parent)] |= {str(Path(header).parent)} - {str(file.parent)}
    reached: dict[str, set[str]] = {}
    for folder, used in direct.items():
        indirect = set().union(*(reached[name] for name in used))
        reached[folder] = used | indirect
        print(f"{folder}:", *sorted(used - indirect))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("root", nargs="?", type=Path, default=ROOT)
    parser.add_argument("--graph", action="store_true", help="print which folders each one really includes")
    args = parser.parse_args()
    if found := list(dict.fromkeys(faults(args.root))):
        sys.exit("\n".join(found))
    if args.graph:
        print_graph(args.root)


if __name__ == "__main__":
    main()
