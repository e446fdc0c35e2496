"""The console's pages, without a browser."""

from django.test import Client


def page(user, path):
    client = Client(SERVER_NAME="localhost")
    client.force_login(user)
    return client.get(path).text
