"""Fails if the files and folders of one folder import each other in a circle. Tests may import anything."""

import re
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
Module = tuple[str, ...]
ITSELF = "mod.rs"


def modules(source: Path) -> dict[Module, str]:
    """The code of each module, without its comments and its tests."""
    found = {}
    for file in source.rglob("*.rs"):
        parts = file.relative_to(source).with_suffix("").parts
        if "tests" not in parts and parts != ("main",):
            code = re.sub(r"//.*", "", file.read_text().split("#[cfg(test)]\nmod tests {")[0])
            found[parts[:-1] if parts[-1] in ("mod", "lib") else parts] = code
    return found


def named_paths(module: Module, code: str) -> Iterator[Module]:
    """Each path in the code that starts at the crate, the parent or a child, from the crate's root."""
    for path, group in re.findall(r"(?<![\w:$])((?:\w+::)+)(\{[^;]*\}|\w+)", code):
        for last in re.findall(r"(?<![\w:])\w+(?:::\w+)*", group):
            first, *rest = (path + last).split("::")
            yield {"crate": (), "super": module[:-1]}.get(first, (*module, first)) + tuple(rest)


def circles(source: Path) -> Iterator[str]:
    code_of = modules(source)
    folders: dict[Module, TopologicalSorter[str]] = {}
    for module, code in code_of.items():
        for target in named_paths(module, code):
            while target not in code_of:
                target = target[:-1]
            depth = 0
            while depth < min(len(module), len(target)) and module[depth] == target[depth]:
                depth += 1
            importer, imported = ((*path, ITSELF)[depth] for path in (module, target))
            if importer != imported:
                folders.setdefault(module[:depth], TopologicalSorter()).add(importer, imported)
    for folder, imports in folders.items():
        try:
            imports.prepare()
        except CycleError as error:
            yield f"{source.relative_to(ROOT).joinpath(*folder)}: {' is imported by '.join(error.args[1])}"


def main() -> None:
    if found := [circle for source in (ROOT / "src", ROOT / "crates/core/src") for circle in circles(source)]:
        raise SystemExit("\n".join(found))


if __name__ == "__main__":
    main()
