"""A module for each command, with `add_arguments(parser)` and `carry_out(command)`, which gives the exit status."""
