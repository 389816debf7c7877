"""The language server: the hook's check, run on an editor's buffers."""
