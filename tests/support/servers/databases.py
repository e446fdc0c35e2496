"""Throwaway databases: SQLite, or PostgreSQL when TEST_DATABASE_URL names a server that may be written to."""

import os
import secrets
from urllib.parse import urlsplit

import psycopg

POSTGRES = os.environ.get("TEST_DATABASE_URL", "")
# With both, the suite runs on the scaled deployment: a web process and a worker.
REDIS = os.environ.get("TEST_REDIS_URL", "") if POSTGRES else ""


def new_database_url(server=POSTGRES):
    return urlsplit(server)._replace(path=f"/test_{secrets.token_hex(6)}").geturl() if server else ""


def _name(url):
    return urlsplit(url).path.lstrip("/")


def _execute(url, sql):
    with psycopg.connect(urlsplit(url)._replace(path="/postgres").geturl(), autocommit=True) as connection:
        connection.execute(sql)


def create_database(url, template=""):
    if url:
        _execute(url, f"CREATE DATABASE {_name(url)}" + (f" TEMPLATE {_name(template)}" if template else ""))


def drop_database(url):
    if url:
        _execute(url, f"DROP DATABASE IF EXISTS {_name(url)} WITH (FORCE)")
