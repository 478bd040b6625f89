"""Runs h5sweep, its peers and the machine's ceilings side by side, checks every result, and prints Markdown.

The exit status is 1 if h5sweep failed or gave a wrong result; failed peers are only reported.
"""

import argparse
import contextlib
import json
import math
import re
import shlex
import shutil
import signal
import sys
import tempfile
import time
from pathlib import Path

from bench import chart, report
from bench.checks import RunFailed
from bench.job import Job
from bench.jobs import CPU_PLAN, GPU_PLAN, Catalogue
from bench.machine import ROOT, Machine
from bench.measure import Measurement

JOB_NAMES = list({**GPU_PLAN, **CPU_PLAN})
SIDE_NAMES = (
    "gpu cpu auto torch torch-kept cupy numpy numpy-whole mpi-torch mpi-cupy mpi-numpy nco xarray cdo "
    "scipy spikeinterface dascore xdas imports read upload write"
)


def job_choice(text: str) -> tuple[str, int | None]:
    match = re.fullmatch(r"([a-z-]+)(?:=(\d+)([KMG]))?", text)
    if not match or match[1] not in JOB_NAMES:
        raise argparse.ArgumentTypeError(f"expected NAME or NAME=512M, with one of: {', '.join(JOB_NAMES)}")
    return match[1], int(match[2]) << 10 * " KMG".index(match[3]) if match[2] else None


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python3 -m bench", description=__doc__)
    add = parser.add_argument
    add("jobs", nargs="*", type=job_choice, metavar="JOB[=SIZE]", help=f"of {', '.join(JOB_NAMES)}")
    add("--h5sweep", metavar="PATH", help="the command; by default build/h5sweep, or the one on PATH")
    add("--kernels", metavar="PATH", help="bench_kernels; a run of all jobs takes the one beside h5sweep")
    add("--launcher", metavar="PATH", default="mpirun")
    add(
        "--host",
        "--targets",
        choices=["gpu", "cpu"],
        help="whose jobs, sizes and sides; gpu where there is one",
    )
    add("--skip", nargs="+", default=[], choices=SIDE_NAMES.split(), metavar="SIDE", help=f"of {SIDE_NAMES}")
    add("--ranks", nargs="+", type=positive, metavar="N", help="the rank counts to try for h5sweep")
    add("--peer-ranks", nargs="+", type=positive, metavar="N", help="the same for mpi4py")
    add("--repeats", type=positive, default=5, metavar="N", help="runs of each side, time allowing")
    add("--budget", type=positive, metavar="SECONDS", help="for everything, making the inputs included")
    add("--scratch", type=Path, metavar="FOLDER", help="on the file system to measure; by default TMPDIR")
    add(
        "--values",
        type=Path,
        metavar="FILE",
        help="time x channels in .npy, for chain, channels, long-filter",
    )
    add("--json", type=Path, metavar="FILE", help="save every run here, after each job")
    add("--chart", type=Path, metavar="FILE", help="draw an SVG chart")
    add("--load", nargs="+", type=Path, metavar="FILE", help="report saved results and run nothing")
    options = parser.parse_args()
    found = shutil.which(options.h5sweep or ROOT / "build" / "h5sweep")
    options.h5sweep = found or (None if options.h5sweep else shutil.which("h5sweep"))
    if not options.h5sweep and not options.load:
        parser.error("found no h5sweep to run; build it, or name it with --h5sweep")
    return options


def choose_jobs(machine: Machine, options: argparse.Namespace) -> list[tuple[Job, float]]:
    """Each job with its weight in the time budget."""
    on_gpu = options.host == "gpu" if options.host else machine.gpu is not None
    plan = GPU_PLAN if on_gpu else CPU_PLAN
    ranks = options.ranks or sorted({1, min(2, machine.cores), min(4, machine.cores)})
    peer_ranks = options.peer_ranks or dict.fromkeys([max(2, machine.cores), max(2, machine.cores // 4)])
    catalogue = Catalogue(machine, on_gpu, tuple(ranks), tuple(peer_ranks), options.values)
    chosen = []
    for name, size in options.jobs or dict.fromkeys(plan).items():
        usual_size, weight = {**GPU_PLAN, **CPU_PLAN, **plan}[name]
        jobs = getattr(catalogue, name.replace("-", "_"))(size or usual_size)
        for job in jobs:
            job.sides = [side for side in job.sides if side.key not in options.skip]
            chosen.append((job, max(3, weight * (size or usual_size) / usual_size) / len(jobs)))
    return chosen


def prepare(machine: Machine, jobs: list[Job]) -> None:
    """Makes the first input while the peers import their libraries, and waits for both."""
    scripts = [side for job in jobs for side in job.sides if side.is_script]
    counts = {count for side in scripts if not any(map(machine.lacks, side.needs)) for count in side.ranks}
    for count in counts:
        machine.worker(count)
    jobs[0].dataset.make()
    for count in counts:
        # The sides that need a broken worker report it.
        with contextlib.suppress(RunFailed):
            machine.ask(count, {})


def add_kernel_table(machine: Machine, options: argparse.Namespace, results: report.Json) -> None:
    beside = None if options.jobs else shutil.which(Path(options.h5sweep).with_name("bench_kernels"))
    program = options.kernels or beside
    if not program or not machine.gpu:
        return
    argv = [sys.executable, "-B", "-m", "bench.kernels.table", str(Path(program).resolve())]
    argv += ["--values", str(options.values.resolve())] if options.values else []
    try:
        results["kernels"] = machine.run(argv, cwd=ROOT).stdout
    except RunFailed as failure:
        results["kernels"] = f"failed: {failure}"


def run_jobs(machine: Machine, options: argparse.Namespace) -> report.Json:
    command = shlex.join(["python3", "-m", "bench", *sys.argv[1:]])
    results: report.Json = {"command": command, "machine": machine.describe(), "jobs": []}
    queue = choose_jobs(machine, options)
    add_kernel_table(machine, options, results)
    prepare(machine, [job for job, _ in queue])
    while queue:
        (job, weight), *queue = queue
        if not job.dataset.folder.exists() and machine.time_left():
            job.dataset.make()
        share = machine.time_left() * weight / (weight + sum(later for _, later in queue))
        results["jobs"].append(Measurement(machine, job, options.repeats, share).run(results["jobs"]))
        if options.json:
            options.json.write_text(json.dumps(results) + "\n")
        if all(later.dataset != job.dataset for later, _ in queue):
            job.dataset.remove()
    return results


def load(paths: list[Path]) -> report.Json:
    """Several runs on one machine make one report."""
    saved = [json.loads(path.read_text()) for path in paths]
    if any(results["machine"] != saved[0]["machine"] for results in saved):
        sys.exit("bench: these results come from different machines or versions; load them one by one")
    jobs = [job for results in saved for job in results["jobs"]]
    joined = {key: value for results in saved for key, value in results.items()}
    return {**joined, "command": "; ".join(results["command"] for results in saved), "jobs": jobs}


def main() -> int:
    options = parse_options()
    deadline = time.monotonic() + (options.budget or math.inf)
    # Leaving by an exception removes the scratch files and stops the workers.
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    if options.load:
        results = load(options.load)
    else:
        with tempfile.TemporaryDirectory(prefix="h5sweep-bench-", dir=options.scratch) as scratch:
            machine = Machine(options.h5sweep, options.launcher, Path(scratch).resolve(), deadline)
            with contextlib.closing(machine):
                results = run_jobs(machine, options)
    print(report.markdown(results))
    if options.chart:
        options.chart.write_text(chart.svg(results))
    return results.get("kernels", "").startswith("failed") or any(
        side["has_failed"] for job in results["jobs"] for side in job["sides"] if side["kind"] == "h5sweep"
    )


if __name__ == "__main__":
    try:
        sys.exit(int(main()))
    except (RunFailed, OSError) as failure:
        sys.exit(f"bench: {failure}")
