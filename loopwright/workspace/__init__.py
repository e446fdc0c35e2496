"""The one runner of commands that a model's code takes part in, for the terminal and for the server.

`walls`, `view`, `process`, `output` and `probe` run a command in isolation. The other modules make the workspace of a
checkout on the person's own machine, and `checkout.Workspace` is the way in to those.
"""
