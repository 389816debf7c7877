"""A team takes the linter on, in a real repository with a real hook."""

import pytest

HOOK = "#!/bin/sh\ngit diff --cached --name-only --diff-filter=d -z | xargs -0 prefixlint check --force-exclude\n"


@pytest.mark.usefixtures("on_path")
def test_adoption(shop, write, edit, git, commit, run, verdict):
    edit("prompts.py", '"Support desk"', '", ".join({"returns", "orders"})')
    write({"hours.py": 'from datetime import datetime\n\ndef today():\n    return "Open until six."\n'})
    edit("app.py", "import prompts", "import hours\nimport prompts")
    edit("app.py", "prompts.system()", 'f"{prompts.system()}\\n{hours.today()}"')
    commit()
    assert verdict() == [1, "unordered-text"]

    write({"pyproject.toml": '[tool.prefixlint]\nbaseline = "known.json"', ".git/hooks/pre-commit": HOOK})
    (shop / ".git/hooks/pre-commit").chmod(0o755)
    assert run("check", "--write-baseline", "known.json").exit_code == 0
    assert "No findings (1 in the baseline)" in commit().stderr

    edit("hours.py", 'return "Open until six."', "return datetime.now()")
    stopped = commit(check=False)
    assert stopped.returncode == 1
    assert "error[clock-in-prefix]" in stopped.stderr
    assert "unordered-text" not in stopped.stderr
    assert verdict("--since", "HEAD", "--no-baseline") == [1, "clock-in-prefix"]

    assert run("check", "--fix", "--unsafe-fixes").exit_code == 0
    commit()
    assert "hours.today()" in git("show", "HEAD:app.py").stdout.partition("cache_control")[2]

    assert run("check", "--fix", "--no-baseline").exit_code == 0
    assert "stale baseline entry" in run("check").stdout
    run("check", "--write-baseline", "known.json")
    assert commit().stderr.startswith("No findings. Checked 3 files and 1 request (1 fully understood)")
