import pytest

from prefixlint.errors import UserError
from prefixlint.project.knowledge import Knowledge
from prefixlint.project.settings import Settings, load_settings


def test_every_key_is_read(write):
    root = write(
        {
            "libs/x.py": "",
            "pyproject.toml": """
                [tool.prefixlint]
                select = ["ttl-order"]
                extend-select = ["unsorted-json"]
                ignore = ["unknown-model"]
                exclude = ["old"]
                extend-exclude = ["older"]
                pedantic = true
                per-file-ignores = { "jobs/*" = ["ttl-order"] }
                fail-on = "error"
                baseline = "known.json"
                request-functions = { "app.llm.ask" = "litellm", app.llm.chat = "openai.chat" }
                changing-functions = ["app.weather"]
                stable-functions = ["app.build_id"]
                default-model = "claude-sonnet-4-6"
                source-roots = ["libs"]

                [tool.prefixlint.models."desk-1.5"]
                like = "claude-sonnet-4-6"
                minimum-tokens = 2048
            """,
        }
    )
    assert load_settings(root) == Settings(
        root / "pyproject.toml",
        root,
        select=("ttl-order",),
        extend_select=("unsorted-json",),
        ignore=("unknown-model",),
        exclude=("old",),
        extend_exclude=("older",),
        pedantic=True,
        per_file_ignores={"jobs/*": ("ttl-order",)},
        fail_on="error",
        baseline=root / "known.json",
        knowledge=Knowledge(
            frozendict({"app.llm.ask": "litellm", "app.llm.chat": "openai.chat"}),
            frozenset({"app.weather"}),
            frozenset({"app.build_id"}),
            "claude-sonnet-4-6",
            (str(root / "libs"),),
        ),
        models={"desk-1.5": {"like": "claude-sonnet-4-6", "minimum-tokens": 2048}},
    )


def test_a_list_of_request_functions_means_claude(write):
    root = write({"prefixlint.toml": 'request-functions = ["app.ask"]'})
    assert load_settings(root).knowledge.request_functions == {"app.ask": "anthropic.messages"}


def test_the_nearest_file_that_has_settings_wins(write):
    root = write(
        {
            "pyproject.toml": "[tool.prefixlint]",
            "a/pyproject.toml": '[project]\ndependencies = ["prefixlint"]',
            "b/pyproject.toml": "[tool.prefixlint]",
            "b/prefixlint.toml": "",
            "c/pyproject.toml": "broken, and not about us",
        }
    )
    assert load_settings(root / "a").path == root / "pyproject.toml"
    assert load_settings(root / "b").path == root / "b/prefixlint.toml"
    assert load_settings(root / "c").path == root / "pyproject.toml"


def test_settings_outside_the_repository_do_not_apply(write):
    root = write({"prefixlint.toml": "pedantic = true", "repo/.git/HEAD": ""})
    assert load_settings(root / "repo") == Settings()


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("extend_select = []", "unknown key `extend_select`; did you mean `extend-select`?"),
        ("exact = true", "unknown key `exact`"),
        ('select = "ttl-order"', "`tool.prefixlint.select` must be a list of strings"),
        ("pedantic = 1", "`tool.prefixlint.pedantic` must be true or false"),
        ("default-model = 4", "`tool.prefixlint.default-model` must be a string"),
        ("request-functions = 1", "`tool.prefixlint.request-functions` must be a list"),
        ('request-functions = {"a.b" = "claude"}', "gives `a.b` the API `claude`"),
        ('changing-functions = ["now()"]', "`tool.prefixlint.changing-functions` takes dotted names"),
        ('changing-functions = ["a.b"]\nstable-functions = ["a.b"]', "`a.b`, which is also in"),
        ('source-roots = ["missing"]', "`missing`, which is not a folder"),
        ('source-roots = [".."]', "`..`, which is outside the repository"),
        ("models = []", "`tool.prefixlint.models` must be a table"),
        ("models.m.minimum = 1", "in `tool.prefixlint.models.m`: unknown key `minimum`"),
        ('models."m.1".minimum-tokens = 1.5', '`tool.prefixlint.models."m.1".minimum-tokens` must be a whole number'),
        ("models.gpt-4.1.minimum-tokens = 1", "put the model's id in quotes"),
        ("models.m.minimum-tokens = true", "must be a whole number"),
        ("models.m.input-price = -1", "must be a number, 0 or more"),
        ("models.m.input-price = nan", "must be a number, 0 or more"),
        ("models.m.read-multiplier = 10", "must be 1 or less"),
        ("select = [", "is not valid TOML"),
    ],
)
def test_a_wrong_setting_names_the_file_and_the_key(write, text, words):
    root = write({"pyproject.toml": f"[tool.prefixlint]\n{text}"})
    with pytest.raises(UserError, match=r"^pyproject\.toml: [^\n]*$") as caught:
        load_settings(root)
    assert words in str(caught.value)


def test_a_source_root_may_be_a_sibling_but_no_link_out_of_the_repository(write):
    root = write({"repo/.git/HEAD": "", "repo/lib/x.py": "", "repo/app/prefixlint.toml": 'source-roots = ["../lib"]'})
    assert load_settings(root / "repo/app").knowledge.source_roots == (str(root / "repo/lib"),)
    write({"outside/x.py": "", "repo/app/prefixlint.toml": 'source-roots = ["link"]'})
    (root / "repo/app/link").symlink_to(root / "outside")
    with pytest.raises(UserError, match="outside the repository"):
        load_settings(root / "repo/app")
