"""One module a check. Each defines `CHECK`, and has one line in `registry`."""
