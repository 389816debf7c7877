"""The project as users install it. These tests download its dependencies: run them with `pytest -m packaging`."""

import json
import shutil
import subprocess
import sys

import pytest

pytestmark = pytest.mark.packaging


def call(*command, cwd=None, check=True):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, check=False)
    assert not (check and done.returncode), done.stdout + done.stderr
    return done


def commit(folder, *, check=True):
    call("git", "add", ".", cwd=folder)
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    return call("git", *identity, "commit", "-m", "Test", cwd=folder, check=check)


@pytest.fixture
def source(repository, tmp_path):
    """A copy of the work tree, so that edits which are not yet committed are tested too."""
    copy = tmp_path / "source"
    shutil.copytree(repository / "src", copy / "src", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE", ".pre-commit-hooks.yaml"):
        shutil.copy(repository / name, copy)
    return copy


def test_a_built_wheel_runs_outside_the_checkout(source, repository, tmp_path):
    call(sys.executable, "-m", "build", "--outdir", tmp_path, source)
    shutil.rmtree(source)
    call(sys.executable, "-m", "venv", tmp_path / "env")
    call(tmp_path / "env/bin/pip", "install", *tmp_path.glob("*.whl"))
    program = tmp_path / "env/bin/prefixlint"
    assert "## Example" in call(program, "rule", "ttl-order", cwd=tmp_path).stdout
    shop = shutil.copytree(repository / "examples/bookshop", tmp_path / "shop")
    done = call(program, "check", "--output-format", "json", cwd=shop, check=False)
    assert done.returncode == 1, done.stderr
    assert len(json.loads(done.stdout)["findings"]) == 3


def test_the_hook_stops_a_commit_that_edits_only_the_prompt(source, repository, tmp_path, monkeypatch):
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path / "hooks"))
    call("git", "init", cwd=source)
    commit(source)
    revision = call("git", "rev-parse", "HEAD", cwd=source).stdout.strip()
    shop = shutil.copytree(repository / "examples/bookshop_mended", tmp_path / "shop")
    config = {"repos": [{"repo": source.as_uri(), "rev": revision, "hooks": [{"id": "prefixlint"}]}]}
    (shop / ".pre-commit-config.yaml").write_text(json.dumps(config))
    call("git", "init", cwd=shop)
    call(sys.executable, "-m", "pre_commit", "install", cwd=shop)
    assert "Passed" in commit(shop).stderr

    for name, old, new, rule in [
        ("prompts.py", "return POLICY", 'return f"{POLICY} {datetime.now()}"', "clock-in-prefix"),
        ("policy.md", (shop / "policy.md").read_text(), "Be brief.", "prefix-below-minimum"),
    ]:
        before = (shop / name).read_text()
        (shop / name).write_text(before.replace(old, new))
        done = commit(shop, check=False)
        assert done.returncode == 1
        assert f"[{rule}]" in done.stderr
        (shop / name).write_text(before)
