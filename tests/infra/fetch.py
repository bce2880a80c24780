"""climseg-model fetch gives the published files or changes nothing, whatever a mirror sends."""

import os
import re
import shutil
import socket
import subprocess
from pathlib import Path

import mirror

ADDRESS = mirror.start()
FILES = "config.json", "weights.pth"


def fetch(*arguments, url=f"{ADDRESS}/good", status=0, launcher=()):
    """Returns its stdout, or its one error."""
    mirror.REQUESTS.clear()
    command = [*launcher, "climseg-model", "fetch", *arguments]
    environment = {**os.environ, "CLIMSEG_MODEL_MIRROR": url}
    result = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=120, check=False)
    assert result.returncode == status and len(result.stderr.splitlines()) == bool(status), result
    return result.stderr if status else result.stdout


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def published(name):
    return {file: (mirror.FOLDERS[name] / file).read_bytes() for file in FILES}


def test_both_models_with_licence_and_origin():
    notes = (mirror.MODELS.parent / "README.md").read_text()
    for name, folder in mirror.FOLDERS.items():
        text = fetch(name, f"new/{name}", url=f"{ADDRESS}/moved/", launcher=[os.environ["MPIEXEC"], "-n", "2"])
        assert contents(f"new/{name}") == published(name) and len(mirror.REQUESTS) == 3
        assert text.count("Licence: MIT") == 1 and "Credit: " in text
        assert re.search("Copyright.*", (folder / "LICENSE").read_text())[0] in text
        repository, commit, path = re.search(r"Origin: https://(\S+)/tree/(\w+)/(\S+)", text).groups()
        assert f"{repository}, commit {commit}," in notes and re.search(f"`{folder.name}`.*`{path}/`", notes)


def test_a_second_run_fetches_only_what_is_lacking():
    fetch("ncar-cgnet", "again")
    before = Path("again/weights.pth").stat()
    assert fetch("ncar-cgnet", "again", "--overwrite").count("Already there") == 2 and not mirror.REQUESTS
    Path("again/config.json").unlink()
    fetch("--output", "again", "ncar-cgnet")
    assert mirror.REQUESTS == ["/good/ncar-cgnet/config.json"] and contents("again") == published("ncar-cgnet")
    assert Path("again/weights.pth").stat().st_mtime_ns == before.st_mtime_ns


def test_other_files_are_kept():
    fetch("ncar-cgnet", "kept")
    Path("kept/notes.txt").write_text("mine")
    with open("kept/config.json", "a") as file:
        file.write("\n")
    before = contents("kept")
    assert re.search("kept/config.json is damaged.*--overwrite", fetch("ncar-cgnet", "kept", status=1))
    assert "kept/weights.pth" in fetch("ncar-cgnet-tmq", "kept", status=1) and not mirror.REQUESTS
    fetch("ncar-cgnet-tmq", "kept", "--overwrite", url=f"{ADDRESS}/altered", status=1)
    assert contents("kept") == before
    fetch("ncar-cgnet-tmq", "kept", "--overwrite")
    assert contents("kept") == {**published("ncar-cgnet-tmq"), "notes.txt": b"mine"}


def test_bad_mirrors_leave_nothing():
    causes = {
        "altered": "is not the published file, whose SHA-256 is 8e4c1c5d",
        "short": "has 807 bytes, but the published file has 808",
        "endless": "is longer than the published file",
        "broken": "1 bytes",
        "absent": "404",
        "circle": "redirects",
        "silent": "timed out",
    }
    for behaviour, cause in causes.items():
        limit = "2s" if behaviour == "silent" else "1m"
        error = fetch("ncar-cgnet", "bad", "--timeout", limit, url=f"{ADDRESS}/{behaviour}", status=1)
        assert f"{ADDRESS}/{behaviour}/ncar-cgnet/" in error and cause in error and "CLIMSEG_MODEL_MIRROR" in error, error
        assert not Path("bad").exists()
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        assert "connect" in fetch("ncar-cgnet", "bad", url=f"http://127.0.0.1:{deaf.getsockname()[1]}", status=1)


def test_fetched_folders_are_a_mirror():
    fetch("ncar-cgnet", "site/ncar-cgnet")
    fetch("ncar-cgnet", "copy", url=Path("site").absolute().as_uri())
    assert contents("copy") == published("ncar-cgnet") and not mirror.REQUESTS


def test_wrong_usage():
    assert "ncar-cgnet-tmq" in fetch("cgnet", "usage", status=2)
    assert "--output is required" in fetch("ncar-cgnet", status=2)
    assert "--output" in fetch("ncar-cgnet", "usage", "more", status=2)
    assert "start it with https://" in fetch("ncar-cgnet", "usage", url=ADDRESS.removeprefix("http://"), status=2)
    shutil.copy(__file__, "file")
    assert "a file has that name" in fetch("ncar-cgnet", "file", status=1)
    assert not Path("usage").exists() and not mirror.REQUESTS


for test in [value for name, value in globals().items() if name.startswith("test_")]:
    print(test.__name__, flush=True)
    test()
