"""The output formats. Each is a function from a `Result` to text."""
