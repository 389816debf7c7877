"""Nothing in the checked project is run, nothing outside it is read, and it cannot turn on the network."""

import json
import subprocess
import sys

import pytest

from prefixlint.project.settings import KEYS

WATCHED = """
import os, sys

def note(event, arguments):
    if event in {"open", "os.listdir", "os.scandir"} and isinstance(arguments[0], str | os.PathLike):
        print("read", os.path.realpath(arguments[0]), file=sys.stderr)
    elif event.startswith(("socket.", "subprocess.", "os.system", "os.exec", "os.posix_spawn")):
        print("forbidden", event, file=sys.stderr)
        raise PermissionError(event)

sys.addaudithook(note)
from prefixlint.cli import main
main()
"""


@pytest.fixture
def outside(tmp_path_factory):
    folder = tmp_path_factory.mktemp("outside")
    for name in ("secret.txt", "secret.py", "secret.toml", "secret.json"):
        (folder / name).write_text('secret = "PASSWORD"\n')
    return folder.resolve()


@pytest.fixture
def watch(outside):
    """Run a command, and assert that it kept to the repository."""

    def watch(*arguments):
        command = [sys.executable, "-P", "-c", WATCHED, *arguments]
        done = subprocess.run(command, capture_output=True, text=True, check=False, timeout=300)
        assert "\nread " in done.stderr
        assert f"read {outside}" not in done.stderr
        assert "\nforbidden" not in done.stderr
        assert "PASSWORD" not in done.stdout + done.stderr
        assert not (outside / "ran").exists()
        return done

    return watch


def test_nothing_is_run(project, app, watch, outside):
    mark = f"open({str(outside / 'ran')!r}, 'w').write('x')"
    code = f"""
        {mark}
        exec({mark!r})
        os.system("touch {outside}/ran")
        import helper, subprocess
        subprocess.run(["touch", "{outside}/ran"])
        environment = jinja2.Environment(loader=jinja2.FileSystemLoader(HERE), extensions=["helper.Extension"])
        odd = [
            eval({mark!r}),
            environment.get_template("t.j2").render(),
            yaml.load(open("a.yaml"), yaml.UnsafeLoader),
            "{{0.__class__.__init__.__globals__}}".format(HERE),
            helper.TEXT,
        ]
    """
    hooks = ("helper", "setup", "sitecustomize", "conftest", "lib/jinja2", "encodings/own")
    project(
        {
            "app.py": app(code),
            "t.j2": f"{{{{ cycler.__init__.__globals__.os.system('touch {outside}/ran') }}}}",
            "a.yaml": f"a: !!python/object/apply:os.system ['touch {outside}/ran']",
            "prefixlint.toml": 'source-roots = ["lib"]\nstable-functions = ["helper.stable"]',
            "coded.py": "# coding: helper\n",
            "desk.ipynb": json.dumps({"cells": [{"cell_type": "code", "source": f"!touch {outside}/ran\n{mark}"}]}),
            **{f"{name}.py": f"{mark}\nTEXT = 'x'" for name in hooks},
        }
    )
    for command in (["check"], ["check", "--diff", "--unsafe-fixes"], ["explain", "--show-text"], ["cost", "."]):
        assert watch(*command).returncode in {0, 1}
    assert "clock-in-prefix" in watch("check").stdout


def test_no_file_outside_is_read(project, app, watch, outside):
    code = f"""
        import glob, importlib.resources, linked, pkgutil
        from way_out import secret
        def render(folder, name):
            return jinja2.Environment(loader=jinja2.FileSystemLoader(folder)).get_template(name).render()
        odd = [
            open("{outside}/secret.txt").read(),
            (HERE / "../{outside.name}/secret.txt").read_text(),
            (HERE / "linked.txt").read_text(),
            (HERE / "way_out/secret.txt").read_text(),
            sorted(HERE.glob("*/*")) + sorted(HERE.rglob("*")) + sorted(HERE.glob("../*/*")),
            sorted(glob.glob("{outside}/*")) + sorted(os.listdir(HERE / "way_out")),
            render("{outside}", "secret.txt") + render(HERE, "t.j2"),
            importlib.resources.files("way_out").joinpath("secret.txt").read_text(),
            pkgutil.get_data(__name__, "../{outside.name}/secret.txt"),
            linked.secret + secret.secret,
        ]
    """
    names = ("linked.txt", "way_out/secret.txt", f"../{outside.name}/secret.txt", f"{outside}/secret.txt")
    root = project({"app.py": app(code), "t.j2": "".join(f"{{% include {name!r} %}}" for name in names)})
    (root / "way_out").symlink_to(outside)
    for name in ("linked.txt", "linked.py", "linked.ipynb", "test_linked.py", ".gitignore", "uv.lock"):
        (root / name).symlink_to(outside / "secret.py")
    done = watch("check")
    assert "clock-in-prefix" in done.stdout
    assert "a link that leaves the repository" in done.stdout + done.stderr
    assert "secret.toml" not in watch("explain", "--show-text").stdout


@pytest.mark.parametrize(
    "setting",
    ['source-roots = ["{}"]', 'source-roots = ["way_out"]', 'baseline = "{}/secret.json"', 'baseline = "linked.json"'],
)
def test_no_setting_reaches_outside(project, app, watch, outside, setting):
    root = project({"app.py": app(), "prefixlint.toml": setting.format(outside)})
    (root / "way_out").symlink_to(outside)
    (root / "linked.json").symlink_to(outside / "secret.json")
    assert "outside the repository" in watch("check").stderr


@pytest.mark.parametrize("name", ["pyproject.toml", "prefixlint.toml", "inner/prefixlint.toml"])
def test_settings_are_not_read_through_a_link_to_outside(project, app, watch, outside, name):
    (project({"inner/app.py": app()}) / name).symlink_to(outside / "secret.toml")
    assert "a link that leaves the repository" in watch("check").stderr


def test_settings_cannot_ask_for_exact_counts(project, app, run):
    project({"app.py": app(), "prefixlint.toml": "exact = true"})
    assert "unknown key `exact`" in run("check").stderr.lower()
    assert not [key for key in KEYS if "url" in key or "exact" in key]


@pytest.mark.parametrize("model", ["claude-sonnet-4-6", "gpt-5"])
def test_a_count_near_the_minimum_needs_no_network(project, app, watch, handbook, model):
    code = app().replace("{datetime.now()}", "").replace("claude-sonnet-4-6", model)
    project({"app.py": code, "guide.md": handbook[:4500], "prefixlint.toml": 'pedantic = true\nselect = ["ALL"]'})
    assert "1 request (1 fully understood)" in watch("check").stdout
