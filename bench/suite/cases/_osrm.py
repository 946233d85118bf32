"""OSRM as a peer: a map prepared with its car profile, and a process that asks it."""

import hashlib
import json
import shutil
import subprocess
from pathlib import Path
from typing import Any

from servers.daemon import tied

from ..figures import require
from ..rig import PEERS, say

ALGORITHMS = ("CH", "MLD")
WORKER = Path(__file__).with_name("_osrm_worker.py")

# The option of avoiding tolls, motorways or ferries, which Flagfall lacks, slows every CH query.
PROFILE = """\
package.path = "{package}/share/profiles/?.lua;" .. package.path
local car = require("car")
local setup = car.setup
function car.setup()
  local profile = setup()
  profile.excludable = Sequence {{}}
  return profile
end
return car
"""


def installed_package() -> Path | None:
    return next(PEERS.parent.glob("lib/python3.*/site-packages/osrm"), None)


class Osrm:
    def __init__(self, package: Path, city_map: Path, cache: Path) -> None:
        """Prepares the map for both algorithms, unless the cache has it."""
        version = next(package.parent.glob("osrm_bindings-*")).name
        key = hashlib.sha256((version + PROFILE).encode() + city_map.read_bytes()).hexdigest()
        folder = cache / f"osrm-{key[:16]}"
        self.data = folder / "map.osrm"
        if folder.exists():
            return
        say(f"OSRM is preparing {city_map.name}, once")
        draft = folder.with_suffix(".draft")
        draft.mkdir(parents=True, exist_ok=True)
        copy = shutil.copyfile(city_map, draft / f"map{city_map.suffix}")
        (draft / "profile.lua").write_text(PROFILE.format(package=package))
        steps = [("extract", "--profile=profile.lua", copy.name)]
        for step, *arguments in steps + [
            (s, "map.osrm") for s in ("partition", "customize", "contract")
        ]:
            command = tied([package / "bin" / f"osrm-{step}", "--threads=1", *arguments])
            done = subprocess.run(command, cwd=draft, capture_output=True, text=True)
            require(done.returncode == 0, f"osrm-{step} failed: {done.stderr}")
        draft.rename(folder)

    def ask(self, algorithm: str, **job: object) -> Any:
        text = json.dumps({"data": str(self.data), "algorithm": algorithm, **job})
        command = tied([PEERS / "python", "-I", WORKER])
        done = subprocess.run(command, input=text, stdout=subprocess.PIPE, text=True)
        require(done.returncode == 0, f"OSRM ended with status {done.returncode}")
        return json.loads(done.stdout)
