"""What the benchmarks share. PEER is a folder laid out as docs/results.md describes."""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

MODELS = ["ssd_mobilenet_v1", "ssd_inception_v2", "mask_rcnn_inception_v2", "mask_rcnn_resnet50"]
ENVIRONMENT = {**os.environ, "NO_GCE_CHECK": "true", "TF_CPP_MIN_LOG_LEVEL": "3"}

missed = []


def report(title, value, unit="", at_least=None, at_most=None):
    """Prints a figure, and notes it if it misses its target."""
    met = (at_least is None or value >= at_least) and (at_most is None or value <= at_most)
    target = f"at least {at_least}" if at_least is not None else f"at most {at_most}" if at_most is not None else ""
    print(f"{title:<68}{value:>10.4g} {unit:<9}{target}{'' if met else '  MISSED'}", flush=True)
    if not met:
        missed.append(title)


def finish():
    sys.exit(f"Missed: {'; '.join(missed)}" if missed else 0)


def remembered(path, compute, *arguments):
    """The result of a long job, which is kept in a JSON file so that the job runs only once."""
    if not path.exists():
        unfinished = path.with_suffix(".partial")
        unfinished.write_text(json.dumps(compute(*arguments), indent=1))
        unfinished.replace(path)
    return json.loads(path.read_text())


def run(*command):
    """Runs a command. Returns its output, its seconds, and its peak memory in MB."""
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        started = time.perf_counter()
        # Through GNU time: a direct child would inherit this process's own peak.
        timed = ["/usr/bin/time", "-f", "\n%M", *map(str, command)]
        status = subprocess.run(timed, stdout=output, stderr=errors, env=ENVIRONMENT).returncode
        seconds = time.perf_counter() - started
        output.seek(0)
        errors.seek(0)
        if status:
            sys.exit(errors.read()[-3000:])
        return output.read(), seconds, int(errors.read().split()[-1]) / 1000


def roadmark_command(*arguments):
    return run(sys.executable, "-m", "roadmark", *arguments)


def api_side(peer, *arguments):
    output, *_ = run(Path(peer) / "venv/bin/python", Path(__file__).with_name("api_side.py"), *arguments)
    return json.loads(output.splitlines()[-1])


def peer_seconds(peer, name, images, count):
    loop = Path(__file__).with_name("peer_loop.py")
    return float(run(sys.executable, loop, Path(peer) / name / "saved_model", images, count)[0])


def seconds_of(function):
    started = time.perf_counter()
    function()
    return time.perf_counter() - started


def opening_seconds(page, scratch):
    flags = (
        "--headless --no-sandbox --disable-gpu --disable-background-networking --disable-component-update --dump-dom"
    )
    dom, *_ = run(
        "chromium",
        *flags.split(),
        "--host-resolver-rules=MAP * ~NOTFOUND",
        f"--user-data-dir={scratch / 'browser'}",
        page.as_uri(),
    )
    return int(re.search(r'<body data-ready="(\d+)"', dom)[1]) / 1000
