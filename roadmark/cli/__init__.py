"""The `roadmark` command. Each verb is a thin call of the Python API, imported only when it runs."""
