"""Tables in the docs that a script keeps current. Each stands between `<!-- name -->` and `<!-- end -->`."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from timing import ROOT


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])


def fill(page: str, name: str, content: str) -> None:
    path = ROOT / page
    block = re.compile(rf"(<!-- {name} -->\n).*?(<!-- end -->)", re.DOTALL)
    text, found = block.subn(lambda match: f"{match[1]}{content}\n{match[2]}", path.read_text())
    if found != 1:
        raise SystemExit(f"{page} has no block `{name}`")
    draft = path.with_suffix(".draft")
    draft.write_text(text)
    draft.replace(path)


def reduction(gain: Any) -> str:
    if not gain.get("reliable", True):
        return "no verdict"
    low, high = gain["interval_95"]
    return f"{gain['reduction']:z.1%} ({low:z.1%} to {high:z.1%})"


def reduction_against(gain: Any) -> str:
    return f"{reduction(gain)} against `{gain['against']}`"
