"""Runs the benchmarks, each beside its peer, and prints medians with their lowest and highest."""

import argparse
import dataclasses
import importlib
import json
import os
import pkgutil
import re
import resource
import sys
import tempfile
import time
from pathlib import Path
from types import ModuleType

from servers.daemon import ROOT, ServerError

from . import cases
from .figures import Figure, Void
from .rig import Rig, say


def parse_options(known: dict[str, ModuleType]) -> argparse.Namespace:
    listing = (f"  {name:16}{str(case.__doc__).splitlines()[0]}" for name, case in known.items())
    parser = argparse.ArgumentParser(
        prog="scripts/bench",
        description=__doc__,
        epilog="\n".join(["cases:", *listing]),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("cases", nargs="*", metavar="CASE", help="the default is all of them")
    parser.add_argument("--map", type=Path, help="a city's .osm.pbf, for the cases on roads")
    parser.add_argument("--quick", action="store_true", help="fewer and shorter rounds")
    parser.add_argument("--json", type=Path, metavar="FILE", help="also save every round's value")
    parser.add_argument("--build", type=Path, default=ROOT / "build", help="the build's folder")
    options = parser.parse_args()
    if unknown := [name for name in options.cases if name not in known]:
        parser.error(f"there is no case {unknown[0]}; the cases are {', '.join(known)}")
    if options.map and not options.map.is_file():
        parser.error(f"--map: there is no file {options.map}")
    if len(os.sched_getaffinity(0)) < 2:
        parser.error("it needs two cores: one for the server, and one for the load")
    return options


def describe_machine() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    system = os.uname()
    return (
        f"{model[1] if model else system.machine}, {os.cpu_count()} cores, Linux {system.release}"
    )


def main() -> int:
    known = {
        module.name: importlib.import_module(f"{cases.__name__}.{module.name}")
        for module in pkgutil.iter_modules(cases.__path__)
        if not module.name.startswith("_")
    }
    options = parse_options(known)
    # The lowest and the highest, as neighbours may be two threads of one core.
    load_core, *_, server_core = sorted(os.sched_getaffinity(0))
    os.sched_setaffinity(0, [load_core])
    _, files_max = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (files_max, files_max))
    print(describe_machine(), flush=True)

    build, city_map = options.build.resolve(), options.map and options.map.resolve()
    figures: list[Figure] = []
    void = []
    for name in options.cases or known:
        print(f"\n# {name}", flush=True)
        began_s = time.monotonic()
        with tempfile.TemporaryDirectory(prefix="flagfall-bench-") as folder:
            rig = Rig(build, Path(folder), city_map, options.quick, server_core, load_core)
            try:
                for figure in known[name].run(rig):
                    print(figure, flush=True)
                    figures.append(figure)
            except (Void, ServerError) as cause:
                print(f"VOID: {cause}", flush=True)
                void.append(name)
        say(f"{name} took {time.monotonic() - began_s:.0f} s")

    if options.json:
        options.json.write_text(json.dumps([*map(dataclasses.asdict, figures)], indent=1))
    for figure in figures:
        if figure.is_missed:
            say(f"missed its target: {figure.work}")
    if void:
        say(f"void: {', '.join(void)}")
    return 1 if void else 0


if __name__ == "__main__":
    sys.exit(main())
