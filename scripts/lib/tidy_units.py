"""Lists the translation units of a build tree that hold hand-written code, the largest first."""

import json
import re
import sys
from pathlib import Path


def written_sources(unit: Path, tree: Path) -> list[Path]:
    """A unity batch only includes sources. Generated ones lie in the build tree."""
    is_batch = unit.parent.name == "Unity"
    sources = map(Path, re.findall(r'#include "(.+)"', unit.read_text())) if is_batch else [unit]
    return [source for source in sources if not source.is_relative_to(tree)]


def main() -> None:
    tree = Path(sys.argv[1]).resolve()
    units = {
        Path(entry["file"]).resolve() for entry in json.loads((tree / "compile_commands.json").read_text())
    }
    sizes = {unit: sum(source.stat().st_size for source in written_sources(unit, tree)) for unit in units}
    for unit in sorted(units, key=lambda unit: -sizes[unit]):
        if sizes[unit] > 0:
            print(unit)


if __name__ == "__main__":
    main()
