"""`--html`."""

import shutil
from pathlib import Path

import pytest

MARKUP = "</pre><script>document.title='run'</script>"


@pytest.fixture
def page_of(run, log, ask):
    def page_of(*flags):
        usage = {"usage": {"input_tokens": 3000, "cache_creation_input_tokens": 3000}}
        bodies = [ask(before=f"Now 09:00:0{second}{MARKUP}") for second in (1, 1, 2)]
        path = log([{"request": bodies[0], "response": usage}, *bodies[1:], ask(system="Be brief. " * 300)], name="<b>")
        assert run("replay", str(path), "--html", "report.html", *flags).exit_code == 1
        return Path("report.html").absolute()

    return page_of


def test_the_prompt_is_quoted_only_on_request_and_is_escaped(page_of):
    assert "09:00" not in page_of().read_text()
    html = page_of("--show-text").read_text()
    assert "09:00:02&lt;/pre&gt;&lt;script&gt;" in html
    assert "<script" not in html


@pytest.mark.browser
@pytest.mark.parametrize("width", [1200, 380])
def test_in_chromium(page_of, width):
    from playwright.sync_api import sync_playwright  # noqa: PLC0415 (not among the dependencies of the quick tests)

    address, loaded, errors = page_of("--show-text").as_uri(), [], []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--host-resolver-rules=MAP * ~NOTFOUND"]
        )
        page = browser.new_page(viewport={"width": width, "height": 800})
        page.on("request", lambda request: loaded.append(request.url))
        page.on("console", lambda message: errors.append(message.text))
        page.goto(address)
        rows = page.locator("tbody tr").all()

        def drawn(row, bar):
            pieces = rows[row].locator(f".{bar} i").all()
            return {piece.get_attribute("class"): piece.bounding_box()["width"] for piece in pieces}

        largest = [max(widths, key=widths.get) for widths in (drawn(row, "predicted") for row in range(len(rows)))]
        assert largest == ["written", "read", "written", "plain"]
        assert drawn(0, "recorded")["plain"] == pytest.approx(drawn(0, "predicted")["written"] / 2, rel=0.15)
        assert "09:00:02</pre><script>" in rows[2].inner_text()
        assert rows[0].inner_text().startswith("<b>:1")
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert (page.title(), loaded, errors) == ("prefixlint replay", [address], [])
