"""Bundle each `frontend/AREA/NAME.entry.ts` into the package's `assets/barnraise/NAME.js`."""

import gzip
import subprocess
import sys
from importlib.metadata import files
from pathlib import Path

FRONTEND = Path(__file__).parent
ASSETS = FRONTEND.parent / "platform" / "barnraise" / "assets" / "barnraise"


def build(pattern: str = "*") -> None:
    # The deno package's own finder does not look in the environment that pip builds in.
    [deno] = [Path(file.locate()) for file in files("deno") or [] if file.name == "deno"]
    for entry in sorted(FRONTEND.glob(f"*/{pattern}.entry.ts")):
        bundle = ASSETS / entry.name.replace(".entry.ts", ".js")
        options = ["--quiet", "--minify", "--format=iife", "--platform=browser", f"--output={bundle}"]
        subprocess.run([deno, "bundle", *options, entry], cwd=FRONTEND, check=True)
        # ServeStatic sends this twin to browsers that accept it.
        bundle.with_suffix(".js.gz").write_bytes(gzip.compress(bundle.read_bytes(), mtime=0))


if __name__ == "__main__":
    build(*sys.argv[1:])
