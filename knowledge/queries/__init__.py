"""Queries on sheets. A model writes the SQL, the server runs it, and the result is a quote that can be cited.

Only `database` and `stored` import Django. The rest run in processes of their own.
"""
