"""Running Weka's J48, from Debian's `weka`, as the oracle and the peer of our C4.5."""

import re
import subprocess
import tempfile
from pathlib import Path

import numpy as np

JAR = Path("/usr/share/java/weka.jar")
_COMMAND = [
    "java",
    "-Xmx4g",
    "-XX:ActiveProcessorCount=1",
    "-cp",
    JAR,
    "weka.classifiers.trees.J48",
]


def _write_arff(path, instances, classes, attributes, n_classes):
    kinds = [len(attribute.values or ()) for attribute in attributes] + [n_classes]
    declared = ("{" + ",".join(map(str, range(n))) + "}" if n else "numeric" for n in kinds)
    header = "".join(f"@attribute a{i} {kind}\n" for i, kind in enumerate(declared))
    rows = np.column_stack([instances, classes])
    np.savetxt(path, rows, "%g", ",", header=f"@relation tokens\n{header}@data", comments="")


def j48(instances, classes, attributes, held_out, timed=False):
    """Its classes for the held-out rows and, if `timed`, the seconds it says training took."""
    with tempfile.TemporaryDirectory() as folder:
        files = []
        for option, rows in (("-t", ~held_out), ("-T", held_out)):
            files += [option, Path(folder) / f"{option[1] == 't'}.arff"]
            _write_arff(files[-1], instances[rows], classes[rows], attributes, classes.max() + 1)
        listing = subprocess.check_output([*_COMMAND, *files, "-p", "0"], text=True)
        summary = subprocess.check_output([*_COMMAND, *files], text=True) if timed else ""
    found = re.findall(r"^\s*\d+\s+\d+:\d+\s+\d+:(\d+)", listing, re.MULTILINE)
    seconds = re.search(r"build model: ([\d.]+)", summary)
    return np.array(found, int), seconds and float(seconds[1])
