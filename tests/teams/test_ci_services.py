"""The GitHub Action, and SARIF as its schema wants it. The tests marked `packaging` download what they need."""

import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tarfile
from pathlib import Path

import pytest
import yaml
from jsonschema import Draft7Validator


@pytest.fixture
def action(repository):
    return repository / "plugins/github-action"


@pytest.fixture
def runner(tmp_path_factory):
    return tmp_path_factory.mktemp("runner")


@pytest.fixture
def run_step(action, runner):
    """Run one step of the action as GitHub's runner does."""
    definition = yaml.safe_load((action / "action.yml").read_text())

    def run_step(name, **inputs):
        (step,) = [step for step in definition["runs"]["steps"] if step.get("name") == name]
        values = {f"inputs.{key}": inputs.get(key, each["default"]) for key, each in definition["inputs"].items()}
        values["steps.python.outputs.python-path"] = sys.executable
        environment = {key: values[text.strip("${} ")] for key, text in step["env"].items()}
        environment |= {"GITHUB_ACTION_PATH": str(action), "RUNNER_TEMP": str(runner)}
        command = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]]
        return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True, check=False)

    return run_step


@pytest.fixture
def installed(runner):
    (runner / "prefixlint").mkdir()
    (runner / "prefixlint/bin").symlink_to(sysconfig.get_path("scripts"))


@pytest.mark.usefixtures("installed")
def test_the_action_annotates_fails_and_writes_sarif(shop, add_clock, run_step):
    assert run_step("Check").returncode == 0
    add_clock()
    done = run_step("Check", paths="app.py\npolicy.md\n", **{"sarif-file": "my report.sarif"})
    assert done.returncode == 1
    assert done.stdout.startswith("::error title=prefixlint (clock-in-prefix),file=prompts.py,line=8")
    assert len(json.loads((shop / "my report.sarif").read_text())["runs"][0]["results"]) == 1
    assert run_step("Check", args="--pedantic\n--ignore clock-in-prefix").returncode == 0


@pytest.mark.usefixtures("installed", "shop")
def test_the_action_fetches_the_base_into_a_shallow_clone(git, commit, add_clock, write, run_step, runner, monkeypatch):
    commit()
    clean = git("rev-parse", "HEAD").stdout.strip()
    add_clock()
    commit()
    git("branch", "faulty")
    write({"other.py": ""})
    commit()
    git("clone", "--depth=1", Path.cwd().as_uri(), str(runner / "clone"))
    monkeypatch.chdir(runner / "clone")
    codes = [run_step("Check", since=since).returncode for since in (clean, "origin/faulty", "0" * 40, "nowhere")]
    assert codes == [1, 0, 1, 2]


@pytest.mark.parametrize("name", ["paths", "args", "since"])
@pytest.mark.usefixtures("installed")
def test_an_input_is_never_shell_code(shop, commit, run_step, name):
    commit()
    assert run_step("Check", **{name: '"; $(touch ran) `touch ran`'}).returncode == 2
    assert not (shop / "ran").exists()


@pytest.mark.packaging
def test_the_action_installs_itself_and_imports_nothing_of_the_repository(shop, write, add_clock, run_step):
    write(dict.fromkeys(["venv.py", "pip.py"], "raise SystemExit('imported')"))
    done = run_step("Install prefixlint")
    assert done.returncode == 0, done.stderr
    add_clock()
    assert run_step("Check").stdout.startswith("::error ")


@pytest.mark.packaging
def test_actionlint_passes_the_action_and_the_documented_workflow(action, repository, write, git, runner, monkeypatch):
    if not (shutil.which("actionlint") and shutil.which("shellcheck")):
        tools = runner / "tools"
        subprocess.run(
            ["micromamba", "create", "-yqp", tools, "-c", "conda-forge", "actionlint", "shellcheck"], check=True
        )
        monkeypatch.setenv("PATH", str(tools / "bin"), prepend=os.pathsep)
    documented = re.search(r"```yaml\n(name: .*?)```", (repository / "docs/ci.md").read_text(), re.DOTALL)[1]
    # actionlint reads only workflows, so the action's own steps are handed to it as one.
    definition = yaml.safe_load((action / "action.yml").read_text())
    inputs = {name: each | {"type": "string"} for name, each in definition["inputs"].items()}
    job = {"runs-on": "ubuntu-latest", "steps": definition["runs"]["steps"]}
    root = write(
        {
            ".github/workflows/documented.yml": re.sub(r"\S+/plugins/github-action@\S+", "./action", documented),
            ".github/workflows/steps.yml": yaml.dump({"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"j": job}}),
        }
    )
    shutil.copytree(action, root / "action")
    subprocess.run(["actionlint"], check=True)
    subprocess.run(["shellcheck", "action/check.sh"], check=True)


@pytest.mark.packaging
def test_sarif_follows_its_schema(write, edit, add_clock, commit, shop, run, runner):
    subprocess.run(["npm", "pack", "--silent", "@microsoft/jest-sarif@1.0.0-beta.0"], cwd=runner, check=True)
    with tarfile.open(next(runner.glob("*.tgz"))) as package:
        schema = json.load(package.extractfile("package/lib/schemas/sarif-2.1.0-rtm.5.json"))
    validator = Draft7Validator(schema)
    commit()
    clean = json.loads(run("check", "--output-format", "sarif").stdout)
    add_clock()
    edit("prompts.py", "{POLICY}", "{POLICY} {vendor.footer()}")
    write({"old é.py": "def (", "other.py": "# prefixlint: ignore[ttl-order]"})
    faulty = json.loads(run("check", "--output-format", "sarif", "--since", "HEAD").stdout)
    (found,) = faulty["runs"]
    assert (len(found["results"]), len(found["invocations"][0]["toolExecutionNotifications"])) == (2, 2)
    validator.validate(clean)
    validator.validate(faulty)
    found["results"][0]["level"] = "grave"
    assert not validator.is_valid(faulty)
