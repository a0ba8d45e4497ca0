"""One module for each command.

A module's docstring is its help. It defines `add_arguments(parser)` and `run(args)`, and imports
anything heavy inside `run`, so that `--help` is quick.
"""
