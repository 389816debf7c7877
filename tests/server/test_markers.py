import re

import pytest
from lsprotocol import types

pytestmark = pytest.mark.asyncio


async def titles(editor):
    return [lens.command.title for lens in await editor.lenses("app.py")]


async def test_a_marker_says_how_much_it_holds(editor):
    editor.open("app.py")
    [lens] = await editor.lenses("app.py")
    assert "ephemeral" in editor.text_at("app.py", lens.range)
    assert re.fullmatch(r"about [56],\d00 tokens cached; minimum 1,024 \(claude-sonnet-4-5\)", lens.command.title)

    async def hover(position):
        return await editor.client.text_document_hover_async(types.HoverParams(editor.document("app.py"), position))

    assert (await hover(lens.range.start)).contents == types.MarkupContent("plaintext", lens.command.title)
    assert await hover(types.Position(0, 0)) is None
    assert await editor.lenses("prompts.py") == []


async def test_a_marker_promises_no_more_than_is_known(editor):
    editor.open("app.py")
    editor.open("prompts.py")
    editor.replace("prompts.py", "Be brief.", "{datetime.now()}")
    assert re.match(r"at least [\d,]+ tokens marked; ", *await titles(editor))

    editor.replace("app.py", "system()", '"Be kind."')
    assert re.match(r"about \d tokens marked; minimum 1,024", *await titles(editor))

    editor.replace("app.py", "claude-sonnet-4-5", "$(bug)\\n")
    assert (await titles(editor))[0].endswith("minimum unknown ($ (bug)\\n)")
