from pathlib import Path

import jinja2
import pytest

from prefixlint.check import check

APP = """
import json, uuid
from datetime import datetime
from pathlib import Path
import anthropic, flask, jinja2, yaml, tomllib
from jinja2.sandbox import SandboxedEnvironment

HERE = Path(__file__).parent
GUIDE = (HERE / "guide.md").read_text()
env = jinja2.Environment(loader=jinja2.FileSystemLoader(HERE / "templates"))
{setup}

async def ask(question, extra):
    text = {text}
    anthropic.Anthropic().messages.create(
        model="claude-sonnet-4-6",
        system=[{{"type": "text", "text": text, "cache_control": {{"type": "ephemeral"}}}}],
        messages=[{{"role": "user", "content": question}}],
    )
"""
DATA = {
    "name": "ada lovelace",
    "tags": ["b", "A", "c", "b"],
    "people": [
        {"id": 2, "team": "x", "on": True},
        {"id": 1, "team": "y", "on": False},
        {"id": 3, "team": "x", "on": 1},
    ],
    "sizes": {"m": 2, "k": 3},
    "nothing": None,
}
LIBRARY = {
    "base": "<{% block head %}H{% endblock %}|{% block body %}B{{ title }}{% endblock %}>",
    "middle": "{% extends 'base' %}{% block body %}M{{ super() }}{% endblock %}",
    "forms": "{% macro field(a, b=2) %}[{{ a }}{{ b }}{{ name }}]{% endmacro %}{% set version = 7 %}",
    "row": "({{ tag }}{{ name }})",
}


@pytest.fixture
def checked(write, handbook):
    def checked(text, files=frozendict(), setup=""):
        write({"app.py": APP.format(text=text, setup=setup), "guide.md": handbook, **files})
        result = check([Path()])
        assert not result.errors
        assert len(result.requests) == 1
        return result

    return checked


def places(result):
    return [(finding.rule, Path(finding.span.path).name, finding.span.line) for finding in result.findings]


def system_parts(result):
    return result.analyses[0].traces[0].requests[0].blocks[0].parts


@pytest.mark.parametrize(
    "source",
    [
        "{{ name | title }} {{ name[:3] | upper }} {{ missing }} {{ missing | default('d') }} {{ nothing }}\n",
        "{% for t in tags %}{{ loop.index }}{{ loop.cycle('+', '-') }}{{ t }}{{ ',' if not loop.last }}{% endfor %}",
        "{% for p in people if p.on %}{{ p['id'] }}/{{ loop.length }}{% else %}none{% endfor %}",
        "{% for t in [] %}x{% else %}none{% endfor %}{% for k, v in sizes.items() %}{{ k }}={{ v }}{% endfor %}",
        "{{ tags | sort | join(',') }} {{ tags | unique | list }} {{ tags | first }}{{ tags | last }}{{ tags | min }}",
        "{{ people | sort(attribute='id', reverse=true) | map(attribute='id') | join }} {{ sizes | dictsort }}",
        "{{ people | selectattr('on') | list | length }} {{ people | rejectattr('id', 'gt', 1) | list }}",
        "{% for g in people | groupby('team') %}{{ g.grouper }}{{ g.list | sum(attribute='id') }}{% endfor %}",
        "{{ sizes | tojson }} {{ sizes | tojson(indent=2) | indent(3) }} {{ tags | map('lower') | batch(3) | list }}",
        "{{ '%s-%s' | format(1, name) }} {{ 7 // 2 + 2 ** 3 }} {{ name ~ 1 }} {{ nothing or 'x' }} {{ -1 < 0 <= 0 }}",
        "{% if nothing is none and name is string and x is not defined %}a{% elif 1 %}b{% endif %}{{ 3 is odd }}",
        "{% set n = namespace(t=0) %}{% for i in range(4) %}{% set n.t = n.t + i %}{% endfor %}{{ n.t }}",
        "{% set x = 1 %}{% for i in tags %}{% set x = 2 %}{% endfor %}{{ x }}{% with x = 3 %}{{ x }}{% endwith %}",
        "{% set x | trim %} a {% endset %}{{ x }}{% filter upper | replace('B', 'c') %}ab{% endfilter %}",
        "{% extends 'middle' %}{% set title = 'T' %}lost{% block body %}C{{ super() }}{{ self.head() }}{% endblock %}",
        (
            "{% import 'forms' as f %}{% from 'forms' import field as "
            "g with context %}{{ f.field(f.version) }}{{ g(1, b=5) }}"
        ),
        (
            "{% for tag in tags %}{% include 'row' %}{% endfor %}{% include "
            "'no' ignore missing %}{% include ['no', 'row'] %}"
        ),
        (
            "{% macro box() %}<{{ caller(1) }}>{% endmacro %}{% call(n) "
            "box() %}{{ n }}{% endcall %}{# c #}{% raw %}{{{% endraw %}"
        ),
        "{% for n in [[1, [2]], [3]] recursive %}{{ loop(n) if n is iterable else n * loop.depth }}{% endfor %}",
    ],
)
def test_known_text_is_what_jinja_renders(checked, source):
    files = {f"templates/{name}": text for name, text in LIBRARY.items()}
    parts = system_parts(checked(f"env.from_string({source!r}).render({DATA!r})", files))
    assert all(part.is_fixed for part in parts)
    expected = jinja2.Environment(loader=jinja2.DictLoader(LIBRARY)).from_string(source).render(DATA)
    assert "".join(part.text for part in parts) == expected


def test_delimiters_and_trimming(checked):
    options = "variable_start_string='<<', variable_end_string='>>', trim_blocks=True, lstrip_blocks=True"
    source = "  {% if 1 %}\n<< a >> {{ a }}\n  {% endif %}\n"
    parts = system_parts(checked(f"SandboxedEnvironment({options}).from_string({source!r}).render(a=1)"))
    assert "".join(part.text for part in parts) == "1 {{ a }}\n"


TIMED = "Be brief.\n\nNow: {{ now }}\n{{ guide }}\n"


@pytest.mark.parametrize(
    "template",
    [
        "env.get_template('t.j2')",
        "env.select_template(['absent.j2', 't.j2'])",
        "env.from_string('{% include \"t.j2\" %}')",
        "env.from_string('{% extends \"t.j2\" %}')",
        "jinja2.Template((HERE / 'templates/t.j2').read_text())",
        "jinja2.Environment(loader=jinja2.PackageLoader('app')).get_template('t.j2')",
        "env.overlay(loader=jinja2.ChoiceLoader([jinja2.DictLoader({}), env.loader])).get_template('t.j2')",
    ],
)
def test_a_finding_points_at_the_line_of_the_template(checked, template):
    result = checked(f"await {template}.render_async(now=datetime.now(), guide=GUIDE)", {"templates/t.j2": TIMED})
    assert places(result) == [("clock-in-prefix", "t.j2", 3)]


def test_flask(checked):
    result = checked("flask.render_template('t.j2', now=uuid.uuid4(), guide=GUIDE)", {"templates/t.j2": TIMED})
    assert places(result) == [("random-in-prefix", "t.j2", 3)]


@pytest.mark.parametrize(
    ("name", "text", "load"),
    [
        ("p.yaml", "other: 1\nsystem: |\n  Be brief.\n  {{ now }}\n  {{ guide }}\n", "yaml.safe_load"),
        ("p.toml", 'other = 1\nsystem = """\nBe brief.\n{{ now }}\n{{ guide }}"""\n', "tomllib.loads"),
    ],
)
def test_a_template_in_a_data_file(checked, name, text, load):
    template = f"jinja2.Template({load}((HERE / '{name}').read_text())['system'])"
    result = checked(template + ".render(now=datetime.now(), guide=GUIDE)", {name: text})
    assert places(result) == [("clock-in-prefix", name, 4)]


@pytest.mark.parametrize(
    ("source", "rules"),
    [
        ("nothing", []),
        ("{% set unused = now %}{% if false %}{{ now }}{% endif %}", []),
        ("{{ now.strftime('%Y-%m-%d') }}", []),
        ("{{ now | day }}", []),
        ("{{ now | unheard_of }}", []),
        ("{{ clock() }}", ["clock-in-prefix"]),
        ("{% if extra %}{{ now.isoformat() }}{% endif %}", ["clock-in-prefix"]),
        ("{% if not extra %}{{ now }}{% endif %}", ["clock-in-prefix"]),
        ("{% for n in names %}{{ n }}{% endfor %}", ["unordered-text"]),
        ("{% for n in names %}-{% endfor %}{{ names | length }}", []),
        ("{% for n in names | sort %}{{ n }}{% endfor %}", []),
        ("{{ names | map('upper') | join }}", ["unordered-text"]),
        ("{% for k, v in table | dictsort %}{{ k }}{% endfor %}{{ table | tojson }}", []),
        ("{% for k, v in table.items() %}{{ k }}{% endfor %}", ["unordered-text"]),
        ("{{ names | list | tojson }}", ["unsorted-json"]),
    ],
)
def test_only_what_is_printed_counts(checked, source, rules):
    setup = (
        "env.globals['clock'] = lambda: datetime.now()\n"
        "env.filters['day'] = lambda moment: moment.date()\n"
        "NAMES = {'a', 'b', 'c'}"
    )
    variables = "now=datetime.now(), names=NAMES, table=dict.fromkeys(NAMES, 1), extra=extra"
    result = checked(f"env.from_string({source!r}).render({variables}) + GUIDE", setup=setup)
    assert [finding.rule for finding in result.findings] == rules


@pytest.mark.parametrize(
    "source",
    [
        "{{ now }} {% if %}",
        "{% include 't.j2' %}",
        "{% extends 't.j2' %}",
        "{% include 'absent.j2' %}",
        "{% include '../guide.md' %}",
        "{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}",
        "{% block a %}{{ self.a() }}{% endblock %}",
        "{{ ''.__class__.__mro__[1].__subclasses__() }}",
    ],
)
def test_what_cannot_be_rendered_is_unknown(checked, source):
    result = checked("env.get_template('t.j2').render(now=datetime.now())", {"templates/t.j2": source})
    assert not result.findings
    assert any(part.text is None for part in system_parts(result))


def test_a_template_that_cannot_be_seen_blames_no_variable(checked):
    assert not checked("jinja2.Template(extra).render(now=datetime.now()) + GUIDE").findings


def test_a_value_that_was_in_the_text_before_it_became_a_template(checked):
    result = checked("jinja2.Template(f'{datetime.now()} ' + '{{ guide }}').render(guide=GUIDE)")
    assert [place[:2] for place in places(result)] == [("clock-in-prefix", "app.py")]
