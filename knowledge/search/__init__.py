"""Search by words and by meaning. `stored.searching` is the way in; docs/search.md says how it works.

`ranking`, `blocks` and `engine.text.search` load numpy, so the rest import them only when they are first needed.
"""
