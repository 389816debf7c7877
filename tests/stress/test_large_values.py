"""Code whose values or work would be too large to follow. The clock beside it must still be found."""

import pytest


def lines(template, count):
    return "".join(template.format(n=n, next=n + 1) + "\n" for n in range(count))


def doubled(start, step, times=40):
    return f"odd = {start}\n" + f"{step}\n" * times


def nested(opening, depth, innermost):
    return 'odd = ""\n' + "".join(" " * n + opening.format(n=n) + "\n" for n in range(depth)) + " " * depth + innermost


LATTICE = doubled('["a"]', "odd = [odd, odd]")
"""A million million items in forty lists."""
WIDE_LATTICE = doubled('["a"]', "odd = [odd] * 4000", 6)
DICT_LATTICE = doubled('{"a": "b"}', 'odd = {"a": odd, "b": odd}')
TUPLE_LATTICE = doubled('("a",)', "odd = (odd, odd)")
LONG = 'long = "word " * 700_000\n'

CASES = {
    "repeated text": 'odd = "x" * 10**10',
    "repeated empty text": 'odd = "" * 10**30',
    "text repeated less than never": 'odd = ("x" * -10**30) + (f"{question}" * -10**30)',
    "repeated list": 'odd = ["x"] * 10**10',
    "repeated empty list": "odd = [] * 10**30",
    "repeated unknown text": 'odd = f"a{question}" * 10**10',
    "text doubled": doubled('"x"', "odd = odd + odd"),
    "unknown text doubled": doubled('f"a{question}"', 'odd = f"{odd}{odd}"'),
    "text doubled in a loop": 'odd = "x"\nfor _ in range(40):\n    odd += odd',
    "list doubled": doubled('["x"]', "odd += odd"),
    "list doubled by stars": doubled('["x"]', "odd = [*odd, *odd]"),
    "list doubled by a slice": doubled('["x"]', "odd[:0] = odd"),
    "list appended to while iterated": 'odd = ["x"]\nfor item in odd:\n    odd.append(item)',
    "arguments doubled": "def twice(*items):\n    return items\n" + doubled('["x"]', "odd = twice(*odd, *odd)"),
    "text squared by replace": doubled('"x" * 1000', 'odd = odd.replace("x", odd)', 4),
    "text squared by replacing nothing": doubled('"x" * 100_000', 'odd = odd.replace("", odd)', 2),
    "text squared by a counted replace": doubled('"x" * 100_000', 'odd = odd.replace("x", odd, 100_000)', 2),
    "text squared by join": doubled('"x" * 4000', "odd = odd.join(odd)", 4),
    "text squared by format": doubled('"{0}" * 1000', "odd = odd.format(odd)", 4),
    "text squared by a pattern": doubled('"x" * 100', 'odd = re.sub("x", odd, odd)', 4),
    "a group repeated by a pattern": 'odd = re.sub("(.+)", r"\\1" * 100_000, "x" * 100_000)',
    "groups that overlap": 'odd = re.findall("(?=(.+))", "x" * 200_000)',
    "a long indent": 'odd = textwrap.indent("a\\n" * 100_000, " " * 100_000)',
    "a long filled indent": 'odd = textwrap.fill("a " * 100_000, 1, subsequent_indent=" " * 100_000)',
    "a long word filled": 'odd = textwrap.fill("a" * 3_000_000, 1)',
    "wide tabs": 'odd = ("\\t" * 100_000).expandtabs(1_000_000)',
    "a long JSON indent": 'odd = json.dumps([["a"] * 4000] * 9, indent=" " * 1_000_000)',
    "a long JSON separator": 'odd = json.dumps([["a"] * 4000] * 9, separators=(" " * 1_000_000, ":"))',
    "many replacements": LONG + 'odd = long.replace("o", "0").replace("w", "W").replace("d", "t")',
    "many matches": LONG + 'odd = len(re.findall(".", long)) + len(re.split("", long))',
    "many fields": 'odd = list(string.Formatter().parse("{}" * 1_900_000))',
    "long text in a loop": LONG + "for n in range(400):\n    for m in range(400):\n        odd = long + str(m)",
    "long texts kept": LONG + "odd = len([long + str(n) + str(m) for n in range(400) for m in range(400)])",
    "wide formats": "odd = f\"{1:>99999999999}{1.5:.99999999999f}\" + '%99999999999d' % 1 + '{:9999999999}'.format(1)",
    "many wide formats": 'odd = "%999999d" * 4000 % ((1,) * 4000)',
    "wide padding": 'odd = "x".ljust(10**12) + "x".center(10**12) + "1".zfill(10**12) + "x".rjust(-10**30)',
    "big powers": "odd = 9**9**9**9 + (1 << 10**10) + pow(10, 10**10) + math.factorial(10**9)",
    "a number squared": doubled("7", "odd = odd * odd"),
    "big rounding": "odd = round(5, -10**9)",
    "a long number": "odd = 0x" + "f" * 20_000,
    "a long number, parsed": 'odd = int("f" * 100_000, 16)',
    "infinity": 'odd = [int(1e999), ["a", "b"][:1e999], list(enumerate("ab", 1e999)), json.dumps([], indent=1e999)]',
    "not a number": 'odd = [itertools.count(float("nan")), re.search("a", "a", float("nan"))]',
    "a number for a text": "import inspect\nodd = inspect.cleandoc(3)",
    "a test for no type": 'odd = "a" if isinstance(question, ()) else "b"\nif not isinstance(question, ()):\n'
    "    raise TypeError",
    "huge range": "odd = [n for n in range(10**30)] + [sum(range(10**12)), len(range(10**12))]",
    "huge ranges, nested": 'odd = ""\nfor a in range(10**9):\n for b in range(10**9):\n  for c in range(10**9):\n'
    "   odd = str(c)",
    "huge comprehension": "odd = [a for a in range(10**9) for b in range(10**9) for c in range(10**9)]",
    "huge index": 'odd = ["a"]\nodd.insert(10**30, "b")\nodd = [odd[10**30:], "a"[:10**30], "a".split(" ", 10**30)]',
    "huge random sizes": 'odd = len(random.choices("ab", k=10**12)) + len(random.sample(range(10**12), 10**10))',
    "huge product": 'odd = list(itertools.product("ab", repeat=100)) + list(itertools.repeat("a", 10**12))',
    "huge queue": 'odd = collections.deque("ab", maxlen=10**30)',
    "huge time span": "odd = timedelta(days=10**30) + timedelta(seconds=1e999)",
    "endless loop": 'odd = ""\nwhile True:\n    odd += "x"\n    if len(odd) < 0:\n        break',
    "endless generator": "def count():\n    while True:\n        yield 1\nodd = next(count())",
    "endless recursion": "def deeper(n):\n    return deeper(n + 1) + deeper(n + 2)\nodd = deeper(0)",
    "calls that double": 'def f40():\n    return "x"\n' + lines("def f{n}():\n    return f{next}() + f{next}()", 40)
    + "odd = f0()",
    "a long chain of calls": 'def f2000():\n    return "x"\n' + lines("def f{n}():\n    return f{next}()", 2000)
    + "odd = f0()",
    "a long chain of names": 'a0 = "x"\n' + lines('a{next} = a{n} + "x"', 3000) + "odd = a3000",
    "a long chain of classes": 'class C0:\n    text = "x"\n' + lines("class C{next}(C{n}): pass", 1000)
    + "odd = C1000().text",
    "diamonds of classes": 'class C0:\n    text = "x"\n'
    + lines("class L{n}(C{n}): pass\nclass R{n}(C{n}): pass\nclass C{next}(L{n}, R{n}): pass", 40)
    + "odd = C40().missing",
    "a class that extends itself": "class A(B): pass\nclass B(A): pass\nodd = A().text",
    "an object that prints itself": "class A:\n    def __str__(self):\n        return f'{self}{self}'\nodd = A()",
    "a list that holds itself": "odd = []\nodd += [odd, odd]\nodd = [sorted([odd, odd]), odd == [odd], {str(odd)}]",
    "a dict that holds itself": 'odd = {}\nodd["a"] = odd["b"] = odd\nodd = json.dumps(copy.deepcopy(odd))',
    "a lattice, printed": LATTICE,
    "a lattice, compared": LATTICE + "other = odd\n" + LATTICE + "odd = [odd == other, odd in [other], odd < other]",
    "a lattice, sorted": LATTICE + "odd = len(sorted([odd, odd])) + len(max([odd, odd]))",
    "a lattice, as JSON": DICT_LATTICE + "odd = json.dumps([question, odd], sort_keys=True)",
    "a lattice of dicts, compared": DICT_LATTICE + "other = odd\n" + DICT_LATTICE + "odd = odd == other",
    "a lattice, as a key": TUPLE_LATTICE + "odd = len({odd: 1}) + isinstance(question, odd)",
    "a wide lattice, printed": WIDE_LATTICE,
    "a wide lattice, handed on": WIDE_LATTICE + "odd = [unknown(odd), hashlib.md5(odd), copy.deepcopy(odd)]",
    "a deep list": "odd = []\nfor a in range(100):\n    for b in range(50):\n        odd = [[[[[[[[odd]]]]]]]]\n"
    "odd = [sorted([odd, odd]), odd == [odd]]",
    "40 branches": 'odd = ""\n' + lines('if os.environ.get("F{n}"):\n    odd += "rule {n}"', 40),
    "600 elifs": 'if question == "":\n    odd = ""\n' + lines('elif question == "{n}":\n    odd = "{n}"', 600),
    "90 nested ifs": nested("if question.f{n}:", 90, 'odd = "x"'),
    "18 nested loops": nested("for a{n} in question.f{n}:", 18, 'odd = "x"'),
    "150 nested lists": "odd = " + "[" * 150 + '"x"' + "]" * 150,
    "5,000 terms": "odd = " + " + ".join(['"x"'] * 5000),
    "20,000 numbers": "odd = " + " + ".join(["1"] * 20_000),
    "2,000 unknown terms": "odd = " + " + ".join(["os.name", '"x"'] * 1000),
    "1,000 methods": 'odd = "x"' + ".strip()" * 1000,
    "1,000 unknown methods": "odd = os.thing" + ".other()" * 1000,
    "many statements": lines("a{n} = {n}", 10_000) + 'odd = "x"',
    "a pattern that backtracks": 'odd = re.match("(a|aa)+$", "a" * 100 + "!")',
    "a pattern that backtracks, in a loop": 'odd = [re.match("(a|aa)+$", "a" * n + "!") for n in range(100, 200)]',
    "a pattern that is costly to compile": 'odd = re.match("((a{1000}){1000}){1000}", "a")',
    "a long pattern": 'odd = re.match("(a|b)" * 700_000, "a")',
    "a deep pattern": 'odd = re.match("(" * 50_000 + ")" * 50_000, "a")',
    "a pattern that calls itself": 'odd = re.match("(?R)", "a")',
    "a pattern with odd flags": 'odd = [re.match("a", "a", 10**30), re.match("(?V0)(?V1)a", "a")]',
    "a huge count of replacements": 'odd = re.sub("a", "b", "a", 10**30)',
    "open percent signs": 'odd = "%(" * 500_000 % {}',
    "many zeros after a percent sign": 'odd = ("%" + "0" * 500_000) % ()',
    "open braces": 'odd = ("{ {}" * 500_000).format()',
    "open brackets in a field": 'odd = ("{a" + "[" * 500_000 + "}").format(a=1)',
    "deep JSON": 'odd = json.loads("[" * 500_000 + "]" * 500_000)',
    "deep TOML": 'odd = tomllib.loads("a = " + "[" * 500_000 + "]" * 500_000)',
    "deep YAML": 'odd = yaml.safe_load("[" * 500_000 + "]" * 500_000)',
    "deep YAML blocks": 'odd = yaml.safe_load("- " * 500_000 + "a")',
    "a long YAML number": 'odd = yaml.safe_load("1:" * 500_000 + "1")',
    "a long path": 'odd = [Path("a/" * 500_000).parents, open("a" * 500_000).read(), Path("a\\0b").exists()]',
    "a slow glob": 'odd = len(list(HERE.glob("**/" * 300 + "*"))) + len(list(HERE.glob("*a" * 300 + "b")))',
    "a path that cannot be encoded": 'odd = [open("\\ud800").read(), list(HERE.glob("\\ud800")), list(HERE.glob("."))]',
}  # fmt: skip

TEMPLATES = {
    "repeated text": "{{ 'x' * 10**10 }}{{ 9**9**9**9 }}",
    "huge loops": "{% for a in range(10**9) %}{% for b in range(10**9) %}{% for c in range(10**9) %}x"
    "{% endfor %}{% endfor %}{% endfor %}",
    "text doubled": "{% set a = 'x' %}" + "{% set a = a ~ a %}" * 40 + "{{ a }}",
    "a macro that calls itself": "{% macro m() %}{{ m() }}{{ m() }}{% endmacro %}{{ m() }}",
    "a loop that calls itself": "{% for a in [1] recursive %}{{ loop([1, 2]) }}{% endfor %}",
    "wide filters": "{{ 'x' | center(10**12) }}{{ 'a\nb' | indent(10**12) }}{{ [1] | batch(10**12, 0) | list }}"
    "{{ [1] | slice(10**12) | list }}{{ lipsum(10**9) }}{{ 5 | round(-10**9) }}{{ [1] | tojson(10**12) }}",
    "a long indent": "{{ ('a\n' * 100000) | indent(' ' * 100000) }}",
    "deep brackets": "{{ " + "(" * 50_000 + "1" + ")" * 50_000 + " }}",
    "deep conditions": "{% if true %}" * 5_000 + "x" + "{% endif %}" * 5_000,
    "many terms": "{{ " + " + ".join(["'x'"] * 5_000) + " }}",
    "much white space": "{{ 1 }}" + " " * 400_000 + "x",
    "open comments": "{#" * 200_000,
    "open raw blocks": "{% raw %}" + "{% " * 150_000,
}
CASES |= {f"template: {name}": f"odd = jinja2.Template({text!r}).render()" for name, text in TEMPLATES.items()}


@pytest.mark.parametrize("name", CASES)
def test_the_clock_is_found(project, app, report, name):
    project({"app.py": app(CASES[name])})
    found, skipped = report()
    assert ("clock-in-prefix", "app.py") in found
    assert not skipped


@pytest.mark.parametrize(
    "step", ["odd += str(c)", "parts.append(str(c))\n   odd = parts", "odd = [d for d in range(400)]"]
)
def test_a_loop_that_is_cut_short_is_unknown_and_no_change(project, app, run, step):
    loops = f'odd, parts = "", []\nfor a in range(400):\n for b in range(400):\n  for c in range(400):\n   {step}'
    project({"app.py": app(loops).replace("{datetime.now()}", "")})
    assert "No findings. Checked 1 file and 1 request (0 fully understood, 1 only in part)" in run("check").output


@pytest.mark.parametrize("tidied", ['GUIDE.replace(" ", "_")', 're.sub(r"\\s+", " ", GUIDE)'])
def test_a_long_document_can_be_tidied(project, app, run, handbook, tidied):
    project({"app.py": app(f"odd = {tidied}").replace("{datetime.now()}", ""), "guide.md": handbook * 20})
    assert "No findings. Checked 1 file and 1 request (1 fully understood)" in run("check").output
