"""Takes each command that writes through each disturbance. A rerun must then give the undisturbed result."""

import contextlib
import os
import random
import re
import resource
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

import mirror

KILLS, LIMITS = int(os.environ.get("KILLS", "30")), int(os.environ.get("LIMITS", "2"))
RANDOM = random.Random(int(os.environ.get("SEED", "0")))
HOME = Path.cwd()
PAGE = 4096
NETWORK = "--backend cpu --stem 4 --growth 4 --blocks 1 1 --channels TMQ V850"
PREDICT = "climseg-predict --backend cpu --model ../../run/model.h5 --output out"


@dataclass
class Command:
    name: str
    line: str  # runs two folders below the inputs, and writes to out
    ranks: int = 1
    stops: bool = False  # SIGTERM gives status 75
    varying: str = "^$"  # files that hold times
    result: dict = field(default_factory=dict)
    seconds: float = 0  # from its first claim to its end
    largest_file: int = 0
    pages: int = 0


COMMANDS = [
    Command("synth", "climseg-data synth out --samples 12 --grid 16 24 --layout pair --tracks out/tracks.csv"),
    Command("synth-netcdf", "climseg-data synth out --samples 24 --grid 16 24 --layout netcdf --steps-per-file 8"),
    Command("synth-merged", "climseg-data synth out --samples 40 --grid 16 24 --layout merged", ranks=2),
    Command("import", "climseg-data import ../../short --output out", stops=True),
    Command("import-merged", "climseg-data import ../../long --merged --dtype float16 --output out", stops=True),
    Command("import-merged-2", "climseg-data import ../../long --merged --output out", ranks=2, stops=True),
    Command("label", "climseg-data label ../../long --output out", stops=True),
    Command("label-png", "climseg-data label ../../few --output out --png --coastlines none", stops=True),
    Command("stage", "climseg-data stage ../../short --output out"),
    Command("predict", f"{PREDICT} --datadir ../../few --png --tiff --coastlines none", stops=True),
    Command("predict-2", f"{PREDICT} --datadir ../../long --probabilities", ranks=2, stops=True),
    Command(
        "eval",
        "climseg-eval --backend cpu --model ../../run/model.h5 --datadir ../../short --json out/a.json --csv out/a.csv"
        " --report out/report --maps 1 --coastlines none",
    ),
    Command("events", "climseg-events --datadir ../../long --output out --min-pixels 1 --min-steps 1 --coastlines none"),
    Command("convert", "climseg-model convert ../../run/model.h5 out/model.h5"),
    Command(
        "train",
        f"climseg-train {NETWORK} --datadir ../../short --output out --epochs 3 --images 1 --chkpt-keep 1"
        " --mlperf-log out/mlperf.log",
        stops=True,
        varying=r"^(checkpoint|tensorboard|time_logger_output)/|^(training_log.txt|metrics.csv|mlperf.log)$",
    ),
    Command(
        "benchmark",
        f"climseg-train {NETWORK} --benchmark --grid 16 24 --steps 30 --json out/speed.json",
        varying="speed.json",
    ),
]
if mirror.MODELS.exists():
    mirror.start()
    COMMANDS.append(Command("fetch", "climseg-model fetch ncar-cgnet out"))


def start(command, folder, file_size=None):
    words = command.line.split()
    if file_size is not None:
        words = ["prlimit", f"--fsize={file_size}", *words]
    if command.ranks > 1:
        words = [os.environ["MPIEXEC"], "-n", str(command.ranks), *words]
    return subprocess.Popen(
        words, cwd=folder, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    )


def finish(job):
    """Returns its status and the lines of its stderr that are no warnings."""
    try:
        stderr = job.communicate(timeout=120)[1]
    except subprocess.TimeoutExpired:
        send(family(job.pid), signal.SIGKILL)
        raise
    stderr = re.sub(r"(?ms)^-{74}$.*?^-{74}\n\0*", "", stderr)  # Open MPI's notice
    return job.returncode, [line for line in stderr.splitlines() if ": warning: " not in line]


def family(pid):
    """The process and all below it."""
    children = []
    with contextlib.suppress(OSError):
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    return [pid] + [member for child in children for member in family(int(child))]


def send(pids, number):
    for pid in pids:
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, number)


def claims(folder):
    return set(folder.glob("out/.claim-*"))


def holds(claim):
    """Whether its job has gone ahead."""
    try:
        return any(claim.read_bytes()[20:24])
    except FileNotFoundError:
        return False


def await_claim(job, folder, earlier=frozenset()):
    while job.poll() is None and not any(map(holds, claims(folder) - earlier)):
        time.sleep(0.0005)


def contents(command, folder):
    paths = {str(path.relative_to(folder / "out")): path for path in (folder / "out").rglob("*") if path.is_file()}
    return {name: path.read_bytes() for name, path in paths.items() if not re.search(command.varying, name)}


def fresh_folder(kind, command):
    folder = HOME / kind / command.name
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    return folder


def expect_only_whole_files(command, folder):
    for name, content in contents(command, folder).items():
        # A run replaces its models as it goes.
        if not Path(name).name.startswith(".") and name not in ("model.h5", "best.h5"):
            assert content == command.result[name], f"{command.name}: {name} is spoilt"


def expect_result(command, folder):
    found = contents(command, folder)
    wrong = [name for name in {*found, *command.result} if found.get(name) != command.result.get(name)]
    assert not wrong, f"{command.name}: these differ from the undisturbed result: {wrong}"


def expect_rerun_to_mend(command, folder):
    outcome = finish(start(command, folder))
    assert outcome == (0, []), (command.name, outcome)
    expect_result(command, folder)


def measure(command):
    folder = fresh_folder("undisturbed", command)
    job = start(command, folder)
    await_claim(job, folder)
    claimed = time.monotonic()
    outcome = finish(job)
    assert outcome == (0, []), (command.name, outcome)
    command.seconds = time.monotonic() - claimed
    command.result = contents(command, folder)
    sizes = [path.stat().st_size for path in folder.rglob("*") if path.is_file()]
    command.largest_file, command.pages = max(sizes), sum(-(-size // PAGE) for size in sizes)


def interrupt(command, folder, number):
    """Returns whether the signal came before the end."""
    earlier = claims(folder)
    job = start(command, folder)
    if number == signal.SIGTERM or RANDOM.random() < 0.9:
        await_claim(job, folder, earlier)
    time.sleep(RANDOM.uniform(0, 0.8 * command.seconds))
    if job.poll() is None:
        # A launcher passes SIGTERM on in its own way, so that goes to the ranks alone.
        send(family(job.pid)[-command.ranks if number == signal.SIGTERM else 0 :], number)
    status, errors = finish(job)
    assert status == 0 or (status, errors) == (75, []) or number == signal.SIGKILL, (command.name, status, errors)
    assert not any(line.startswith("climseg") for line in errors), (command.name, errors)
    expect_only_whole_files(command, folder)
    return status != 0


def kills():
    killed, stopped = dict.fromkeys((command.name for command in COMMANDS), 0), 0
    while sum(killed.values()) < KILLS:
        command = min(COMMANDS, key=lambda command: killed[command.name])
        folder = fresh_folder("kills", command)
        if command.stops and RANDOM.random() < 0.5:
            stopped += interrupt(command, folder, signal.SIGTERM)
        for _ in range(min(RANDOM.randint(1, 4), KILLS - sum(killed.values()))):
            killed[command.name] += interrupt(command, folder, signal.SIGKILL)
        expect_rerun_to_mend(command, folder)
    print(f"{sum(killed.values())} kills of running jobs, and {stopped} clean stops: {killed}")


def hold_still(command):
    """Returns a job that stands in the middle of its work, and its folder."""
    for _ in range(50):
        folder = fresh_folder("second_job", command)
        job = start(command, folder)
        await_claim(job, folder)
        if job.poll() is None:
            send(family(job.pid), signal.SIGSTOP)
            time.sleep(0.01)
            if any(map(holds, claims(folder))):
                return job, folder
            send(family(job.pid), signal.SIGCONT)
        finish(job)
    raise AssertionError(f"{command.name} was never seen to hold a claim")


def start_twice_at_once(command):
    folder = fresh_folder("second_job", command)
    outcomes = sorted(map(finish, [start(command, folder) for _ in range(2)]))
    assert outcomes[0] == (0, []), (command.name, outcomes)
    assert outcomes[1] == (0, []) or "is in use by another job" in outcomes[1][1][0], (command.name, outcomes)
    expect_result(command, folder)


def second_job():
    first_jobs = []
    try:
        first_jobs.extend(hold_still(command) for command in COMMANDS)
        with ThreadPoolExecutor(len(COMMANDS)) as pool:  # each waits a second for signs of life
            outcomes = list(pool.map(lambda command, first: finish(start(command, first[1])), COMMANDS, first_jobs))
    finally:
        for job, _ in first_jobs:
            send(family(job.pid), signal.SIGCONT)
    for command, (job, folder), (status, errors) in zip(COMMANDS, first_jobs, outcomes, strict=True):
        assert status == 1 and len(errors) == 1 and "is in use by another job" in errors[0], (command.name, errors)
        assert finish(job) == (0, []), command.name
        expect_result(command, folder)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(start_twice_at_once, COMMANDS))


def expect_one_error(command, folder, job, cause, limit):
    status, errors = finish(job)
    assert status == 1 and len(errors) == 1, (command.name, limit, status, errors)
    assert re.search(f": error: .*out.*({cause})", errors[0]), (command.name, limit, errors)
    expect_only_whole_files(command, folder)


def limits_below(most):
    """One from each of LIMITS parts of the range, which grow with their place in it."""
    return sorted({int(most * ((part + RANDOM.random()) / LIMITS) ** 2) for part in range(LIMITS)})


def size_limit():
    for command in COMMANDS:
        folder = fresh_folder("size_limit", command)
        for limit in limits_below(0.9 * command.largest_file):
            # MPICH's ranks share memory through a file.
            limit = max(limit, 4 * PAGE * (command.ranks > 1))
            expect_one_error(command, folder, start(command, folder, limit), "File too large", limit)
        expect_rerun_to_mend(command, folder)


def fill(disk, free_pages):
    room = os.statvfs(disk).f_bavail - free_pages
    with contextlib.suppress(OSError), open(disk / "ballast", "wb") as ballast:
        os.posix_fallocate(ballast.fileno(), 0, max(room, 0) * PAGE)


def full_disk():
    causes = "No space left on device|GB are free"
    for command in COMMANDS:
        disk = fresh_folder("full_disk", command)
        subprocess.run(["mount", "-t", "tmpfs", "-o", f"size={(3 * command.pages + 64) * PAGE}", "tmpfs", disk], check=True)
        for pages in limits_below(0.9 * command.pages):
            shutil.rmtree(disk / "out", ignore_errors=True)
            fill(disk, pages)
            expect_one_error(command, disk, start(command, disk), causes, pages)
            (disk / "ballast").unlink()
        expect_rerun_to_mend(command, disk)

        # Somebody else fills it during the run, after any check of the free space.
        for _ in range(LIMITS // 2):
            shutil.rmtree(disk / "out")
            job = start(command, disk)
            await_claim(job, disk)
            time.sleep(RANDOM.uniform(0, 0.6 * command.seconds))
            fill(disk, 0)
            status, errors = finish(job)
            assert (status, errors) == (0, []) or (
                status == 1 and len(errors) == 1 and re.search(causes, errors[0])
            ), (command.name, status, errors)
            expect_only_whole_files(command, disk)
            (disk / "ballast").unlink()
            expect_rerun_to_mend(command, disk)
        subprocess.run(["umount", disk], check=True)


def main():
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    for line in (
        "climseg-data synth short --samples 12 --grid 16 24 --layout netcdf --steps-per-file 4",
        "climseg-data synth few --samples 4 --grid 16 24 --layout netcdf --steps-per-file 2",
        "climseg-data synth long --samples 120 --grid 24 36 --layout netcdf --steps-per-file 60",
        f"climseg-train {NETWORK} --datadir short --output run --epochs 2 --images 0",
    ):
        subprocess.run(line.split(), check=True, stdout=subprocess.DEVNULL)
    for command in COMMANDS:
        measure(command)
    for name in sys.argv[1:]:
        started = time.monotonic()
        globals()[name]()
        print(f"{name}: {len(COMMANDS)} commands passed in {time.monotonic() - started:.0f} s", flush=True)


main()
