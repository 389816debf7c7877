def test_a_library_that_the_project_does_not_use_is_not_loaded(spawn, repository):
    errors = spawn("check", "examples/bookshop", flags=["-X", "importtime"], cwd=repository).communicate()[1]
    imported = set(errors.split())
    assert "prefixlint.libraries.stores" in imported
    assert not imported & {"jinja2", "yaml", "regex", "prefixlint.libraries.stores.cursors"}
