import pytest

HAIKU = "claude-haiku-4-5"
START = f"""
import argparse, attr, attrs, click, configparser, environ, environs, os, typer
from typing import Annotated
from django.conf import settings
from pydantic import BaseModel, Field
from pydantic_settings import BaseSettings

DEFAULT = {HAIKU!r}
parser = argparse.ArgumentParser()

def use(name):
    ask(GUIDE, "One", name)
    ask(GUIDE, "Two", name)
"""


@pytest.fixture
def models(check_app):
    return lambda program, *files: check_app(START + program, *files).requests[0].models


@pytest.mark.parametrize(
    ("setup", "name"),
    [
        ("class S(BaseSettings):\n name: str = DEFAULT", "S().name"),
        ("class S(BaseSettings):\n name: Annotated[str, Field(min_length=1)] = DEFAULT", "S().name"),
        (
            (
                "class M(BaseModel):\n name: str = Field(default=DEFAULT, alias='X')\n"
                "class S(BaseSettings):\n llm: M = Field(default_factory=M)\nconfig = S()"
            ),
            "config.llm.name",
        ),
        ("@attrs.define\nclass S:\n name: str = attrs.field(default=DEFAULT)", "S().name"),
        ("@attrs.frozen\nclass S:\n name: str = DEFAULT", "S().name"),
        ("@attr.s\nclass S:\n name = attr.ib(default=DEFAULT)", "S().name"),
        ("parser.add_argument('-m', '--model-name', default=DEFAULT)", "parser.parse_args().model_name"),
        ("parser.add_argument('--name', type=str, default=DEFAULT)", "parser.parse_known_args()[0].name"),
        ("parser.add_argument('--name')\nparser.set_defaults(name=DEFAULT)", "parser.parse_args().name"),
        ("parser.add_argument('--name', default=DEFAULT)", "vars(parser.parse_args())['name']"),
        (
            "go = parser.add_subparsers().add_parser('go')\ngo.add_argument('--name', default=DEFAULT)",
            "parser.parse_args().name",
        ),
        (
            "parser.add_argument('--name', default=DEFAULT)",
            "argparse.ArgumentParser(parents=[parser]).parse_args().name",
        ),
        ("", "getattr(parser.parse_args(), 'name', DEFAULT)"),
        ("", "os.getenv('MODEL', DEFAULT)"),
        ("", "os.environ.get('MODEL') or DEFAULT"),
        ("env = environ.Env()", "env('MODEL', default=DEFAULT)"),
        ("env = environs.Env()", "env.str('MODEL', DEFAULT)"),
        ("", "getattr(settings, 'MODEL', DEFAULT)"),
        ("ini = configparser.ConfigParser()", "ini.get('llm', 'model', fallback=DEFAULT)"),
    ],
)
def test_a_default_names_the_model(models, setup, name):
    assert models(f"{setup}\ndef main():\n    use({name})\n") == (HAIKU,)


@pytest.mark.parametrize(
    ("start", "end"),
    [
        ("@click.command()\n@click.option('-n', '--name', default=DEFAULT)\ndef main(name):", ""),
        ("@click.command()\n@click.option('--model', 'name', default=DEFAULT)\ndef main(name):", ""),
        ("@click.command()\n@click.option('--name', default=DEFAULT)\ndef main(name):", "main()"),
        ("@app.command()\ndef main(name: str = typer.Option(DEFAULT, '--model')):", ""),
        ("@app.command()\ndef main(name: Annotated[str, typer.Option()] = DEFAULT):", ""),
        ("def main(name: str = typer.Option(default=DEFAULT)):", "typer.run(main)"),
    ],
)
def test_an_option_names_the_model(models, start, end):
    assert models(f"{start}\n    use(name)\nif __name__ == '__main__':\n    {end or 'pass'}\n") == (HAIKU,)


def test_injected_settings(models):
    view = "@app.post('/')\ndef main(config: Settings = Depends(load)):\n    use(config.name)"
    assert models(f"class Settings(BaseSettings):\n    name: str = DEFAULT\n{view}") == (HAIKU,)


def test_subcommands_that_disagree_name_no_model(models):
    program = """
def main():
    commands = parser.add_subparsers()
    commands.add_parser("a").add_argument("--name", default="claude-opus-4-6")
    commands.add_parser("b").add_argument("--name", default=DEFAULT)
    use(parser.parse_args().name)
"""
    assert models(program) == ()


@pytest.mark.parametrize(
    ("files", "expected"), [(["web/settings.py"], (HAIKU,)), (["web/settings/base.py", "web/settings/live.py"], ())]
)
def test_a_django_setting_is_read_from_the_one_module_that_sets_it(models, files, expected):
    program = "def main():\n    use(getattr(settings, 'LLM', 'claude-opus-4-6'))"
    assert models(program, dict.fromkeys(files, f"LLM = {HAIKU!r}")) == expected
