"""A wheel, in an environment of its own that has only the required dependencies."""

import re
import shutil
import subprocess
import sys
import sysconfig
import tomllib
import venv
import zipfile
from functools import partial
from importlib.metadata import distribution
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from tests.cli.support import lisac as command

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
FOLDERS = {"lisac": "lisac", "specs": "lisac/specs", "templates": "lisac/templates"}

# Each line runs beside the starter, in this order, and must show its text.
USES = {
    "new demo": "demo_skills.py",
    "check demo.lisa": "done in time",
    "lint demo.lisa": "",
    "explain demo.lisa -p 'done in time'": "done in time",
    "sweep demo.lisa --const tries=1:2": "done in time",
    "stats demo.lisa": "Person near",
    "graph demo.lisa": "digraph",
    "compile demo.lisa -o out": "demo.prism",
    "compile demo.lisa --emit ir": "demo.ir.json",
    "simulate demo.lisa -p 'done in time' --runs 100 --seed 1": "done in time",
    "compare demo.lisa --const-b tries=1": "done in time",
    "run demo.ir.json --cycles 5": "[Grip] begun",
    "run demo.lisa --skills demo_skills.py --rate 10 --cycles 3 --log a.jsonl": "motors off",
    "replay demo.lisa a.jsonl": "[Grip] begun",
    "fit demo.lisa a.jsonl": "Grip",
    "fmt --check demo.lisa": "",
}
# The same for a team, whose member sees a mine and can forget it.
TEAM = {
    "team.lisa": """\
WORLD
INITIAL BELIEFS
Mine. {0.25}
AGENT Diver from "crew/diver.lisa"
AGENT Boat
CHANNELS
Diver to Boat. {[0.5,1,0]}
PROPERTIES
"warned": P=? [ F ^[Boat: Mine] ]
""",
    "crew/diver.lisa": """\
OBSERVATION
Sees ^[Mine].
ATTENTION
Size 2, radius 1.
EXECUTABLE PLANS
If ^[Mine] then [Tell Boat that ^[Mine].].
""",
}
TEAM_USES = {
    "check team.lisa": "0.125",
    "lint team.lisa": "",
    "explain team.lisa -p warned": "Diver to Boat",
    "simulate team.lisa --runs 100 --seed 1": "warned",
    "fmt --check team.lisa crew/diver.lisa": "",
    "compile everything.lisa": "everything.prism",
    "compile everything.lisa --emit ir": "everything.ir.json",
    "run everything.ir.json --cycles 5 --sequence text": "query-ref",
}
# These name their extra while it is missing, and work once it is there.
WITH_EXTRAS = {
    "check demo.lisa --engine storm": ("storm", "done in time"),
    "report demo.lisa": ("plot", "report.html"),
    "lsp": ("lsp", ""),
}


def pip(*arguments):
    subprocess.run([sys.executable, "-m", "pip", "--quiet", *map(str, arguments)], check=True)


def required(requirements, found):
    for requirement in map(Requirement, requirements):
        if not requirement.marker or requirement.marker.evaluate({"extra": ""}):
            package = distribution(requirement.name)
            if found.setdefault(package.name, package) is package:
                required(package.requires or (), found)
    return found.values()


def build_wheel(folder):
    source = folder / "source"
    for name in FOLDERS:
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    for path in filter(Path.is_file, ROOT.iterdir()):
        shutil.copy(path, source)
    files = {
        f"{packaged}/{path.relative_to(source / name)}"
        for name, packaged in FOLDERS.items()
        for path in filter(Path.is_file, (source / name).rglob("*"))
    }
    pip("wheel", "--no-deps", "--no-build-isolation", "--no-index", "-w", folder, source)
    shutil.rmtree(source)
    (wheel,) = folder.glob("*.whl")
    assert files - set(zipfile.ZipFile(wheel).namelist()) == set(), "add them in pyproject.toml"
    return wheel


def install(wheel, home):
    venv.create(home, symlinks=True)
    pip("--python", home / "bin/python", "install", "--no-deps", "--no-index", wheel)
    link(PROJECT["dependencies"], Path(sysconfig.get_path("purelib", "venv", {"base": home})))


def link(requirements, site):
    """Links to the packages installed here, so that nothing is downloaded."""
    site.mkdir(exist_ok=True)
    for package in required(requirements, {}):
        for name in {file.parts[0] for file in package.files} - {"..", "__pycache__"}:
            (site / name).symlink_to(package.locate_file(name))


def contents(home):
    return {path: path.lstat().st_mtime_ns for path in home.rglob("*")}


@pytest.fixture
def home(tmp_path):
    home = tmp_path / "install folder"
    install(build_wheel(tmp_path), home)
    subprocess.run(["chmod", "-R", "a-w", home], check=True)
    yield home
    subprocess.run(["chmod", "-R", "u+w", home], check=True)


def test_every_command_works_on_the_starter_and_a_team(home, tmp_path):
    before = contents(home)
    lisac = partial(command, command=[home / "bin/lisac"], cwd=tmp_path, env={"PYTHONPATH": ""})
    listed = re.findall(r"^  (\w+) ", lisac("--help").stdout.partition("Commands:")[2], re.M)
    covered = {line.split()[0] for line in USES | WITH_EXTRAS}
    assert set(listed) == covered, "give each command a line in USES"
    (tmp_path / "crew").mkdir()
    for name, text in TEAM.items():
        (tmp_path / name).write_text(text)
    shutil.copy(ROOT / "tests/teams/everything.lisa", tmp_path)
    for line, shown in (USES | TEAM_USES).items():
        done = lisac(line)
        assert shown in done.stdout + done.stderr, line
    for line, (extra, shown) in WITH_EXTRAS.items():
        assert f'pip install ".[{extra}]"' in lisac(line, status=2, input="").stderr
        link(PROJECT["optional-dependencies"][extra], tmp_path / extra)
        assert shown in lisac(line, env={"PYTHONPATH": extra}, input="").stdout
    assert contents(home) == before  # Permissions alone would not stop root from writing.


def test_the_manual_gives_the_licence_of_each_dependency():
    page = (ROOT / "docs/install.md").read_text().lower()
    extras = PROJECT["optional-dependencies"]
    (everything,) = map(Requirement, extras["all"])
    assert everything.extras == set(extras) - {"all", "bench", "dev", "test"}
    wanted = [*PROJECT["dependencies"], *(r for extra in everything.extras for r in extras[extra])]
    assert [name for name in (Requirement(r).name for r in wanted) if name not in page] == []
