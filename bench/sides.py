"""The ways to run a job: h5sweep, a peer, or a ceiling."""

import json
import re
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py

from bench.checks import Outcome
from bench.machine import Machine

LIBRARIES = {
    "numpy": ("h5py + NumPy/SciPy", ()),
    "torch": ("h5py + PyTorch", ("torch", "a GPU")),
    "cupy": ("h5py + CuPy", ("cupy", "a GPU")),
    "scipy": ("SciPy", ()),
    "spikeinterface": ("SpikeInterface", ("spikeinterface",)),
    "dascore": ("DASCore", ("dascore",)),
    "xdas": ("xdas", ("xdas",)),
}


@dataclass
class Side:
    key: str  # For --skip.
    label: str
    run: Callable[[int], Outcome]  # On so many ranks.
    ranks: tuple[int, ...] = (1,)  # The counts to try, the likeliest first.
    needs: tuple[str, ...] = ()
    kind: str = "peer"  # Or "h5sweep", or "ceiling".
    rehearse: Callable[[int], object] | None = None  # Untimed, before the first run on a rank count.
    has_result: bool = True
    memory: int = 0  # What it holds, where that grows with the input.
    same_as_in: str | None = None  # An earlier job whose runs of this side serve here too.
    is_script: bool = False  # It runs in one of the machine's workers.


def _phases(timing: str) -> dict[str, float]:
    found = re.findall(r"^h5sweep: ([a-z][a-z-]*(?: \d+)?) +(\d+\.\d+) s\b", timing, re.MULTILINE)
    phases = {name: float(seconds) for name, seconds in found}
    passes = [seconds for name, seconds in phases.items() if name.startswith("pass ")]
    return {**phases, "last pass": passes[-1]} if passes else phases


def h5sweep(
    machine: Machine, device: str, words: list[str], ranks: tuple[int, ...], timing: bool = True
) -> Side:
    """`words` lack the output: a job that ends in `stats` prints, and any other writes a file."""
    prints = "stats" in words
    options = ["--device", device, *(["--timing"] if timing else [])]
    options += ["--json"] if prints else ["-o", str(machine.output)]

    def run(count: int) -> Outcome:
        started = time.perf_counter()
        process = machine.run([*machine.launch(count), machine.h5sweep, *words, *options])
        outcome = Outcome(time.perf_counter() - started, _phases(process.stderr))
        if "-d" in words:
            outcome.dataset = words[words.index("-d") + 1]
        if prints:
            outcome.statistics = json.loads(process.stdout)
        elif "zstd" in words:
            # h5py reads zstd only with a plugin. A mask of one tap copies.
            outcome.output = machine.output.with_name("plain.h5")
            copy = ["correlate", "--axis", "0", "--mask", "1", "--device", "cpu", str(machine.output)]
            machine.run([machine.h5sweep, *copy, "-o", str(outcome.output)])
        else:
            outcome.output = machine.output
        return outcome

    label = {"gpu": "h5sweep, GPU", "cpu": "h5sweep, CPU", "auto": "h5sweep, auto"}[device]
    return Side(device, label, run, ranks, ("a GPU",) if device == "gpu" else (), "h5sweep")


def script(machine: Machine, library: str, request: dict[str, Any], ranks: tuple[int, ...] = (1,)) -> Side:
    request = {**request, "library": library, "output": str(machine.output)}
    key = library
    needs: tuple[str, ...]
    label, needs = LIBRARIES[library]
    if ranks != (1,):
        key, label, needs = f"mpi-{key}", f"{label} on mpi4py", (*needs, "mpi4py")
    if request.get("keep"):
        key, label = f"{key}-kept", f"{label}, data kept on the card"
    if request.get("whole"):
        key, label = f"{key}-whole", f"{label}, the whole array at once"

    def run(count: int) -> Outcome:
        reply = machine.ask(count, request)
        return Outcome(reply["seconds"], reply["phases"], reply.get("statistics"), machine.output)

    def rehearse(count: int) -> None:
        machine.ask(count, {**request, "rehearsal": True})

    return Side(key, label, run, ranks, needs, rehearse=rehearse, is_script=True)


def nco(machine: Machine, path: str, size: int, job: str) -> Side:
    """In double, since ncap2's float32 sums are wrong by several percent at these sizes."""
    five = "*x=double(data);sum=x.total();l1=abs(x).total();sumsq=(x*x).total();min=x.min();max=x.max();"
    program = five if job == "stats" else "data=data/float(abs(double(data)).total());"

    def run(count: int) -> Outcome:
        started = time.perf_counter()
        machine.run(["ncap2", "-4", "-v", "--no_tmp_fl", "-s", program, path, str(machine.output)])
        outcome = Outcome(time.perf_counter() - started, output=machine.output)
        if job == "stats":
            with h5py.File(machine.output) as file:
                outcome.statistics = {name: float(data[()]) for name, data in file.items() if not data.shape}
        return outcome

    return Side("nco", "NCO (ncap2)", run, needs=("ncap2",), memory=8 * size)


def python_imports(machine: Machine) -> Side:
    def run(count: int) -> Outcome:
        started = time.perf_counter()
        machine.run([sys.executable, "-c", "import h5py, numpy"])
        return Outcome(time.perf_counter() - started)

    return Side("imports", "Python importing h5py and NumPy", run, rehearse=run, has_result=False)


def ceiling(key: str, label: str, measure: Callable[[], float], needs: tuple[str, ...] = ()) -> Side:
    return Side(
        key, f"ceiling: {label}", lambda count: Outcome(measure()), (1,), needs, "ceiling", has_result=False
    )


@dataclass
class Lineup:
    """Makes the sides that most jobs have."""

    machine: Machine
    on_gpu: bool
    ranks: tuple[int, ...]
    peer_ranks: tuple[int, ...]
    values: Path | None = None

    def ours(self, words: list[str]) -> list[Side]:
        devices = ["gpu", "cpu", "auto"] if self.on_gpu else ["cpu"]
        return [h5sweep(self.machine, device, words, self.ranks) for device in devices]

    def with_scripts(
        self, words: list[str], request: dict[str, Any], gpu_library: str = "torch"
    ) -> list[Side]:
        libraries = [gpu_library, "numpy"] if self.on_gpu else ["numpy"]
        found = self.ours(words)
        found += [script(self.machine, library, request, self.peer_ranks) for library in libraries]
        return found + [script(self.machine, library, request) for library in libraries]
