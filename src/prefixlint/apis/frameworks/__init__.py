"""One module for each framework. Each is imported only for a project that uses it: see `catalogue.py`."""
