"""Finding, reading and parsing the files of the checked project."""
