"""Build the library's wheel and a trained pipeline's: package.py MODEL NAME VERSION."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parent.parent
OUTPUT = Path("packages")


def main(model, name, version):
    OUTPUT.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        # Building through a source archive keeps files left in build/ out of the wheel.
        library = ["build", "--outdir", scratch, ROOT]
        pipeline = ["spacy", "package", model, scratch, "--name", name, "--version", version]
        for command in (library, [*pipeline, "--build", "wheel"]):
            run = subprocess.run([sys.executable, "-m", *command], capture_output=True, text=True)
            if run.returncode:
                sys.exit(run.stdout + run.stderr)
        wheels = [shutil.copy(wheel, OUTPUT) for wheel in sorted(Path(scratch).rglob("*.whl"))]
    print("Install both wheels in one command:\n  pip install", *wheels)


if __name__ == "__main__":
    main(*sys.argv[1:])
