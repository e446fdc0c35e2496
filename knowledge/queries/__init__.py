"""Queries on sheets. A model writes the SQL, the server runs it, and the result is a quote that can be cited.

`columns`, `tables`, `files` and `running` import no Django, since they run in processes of their own.
"""
