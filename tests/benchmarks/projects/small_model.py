"""A dozen easy changes by a real model, judged by running them.

`python -m tests.benchmarks.projects.small_model URL`, where URL is that of an OpenAI-style server such as llama-server.
The model never sees the judge, and no test command is set. Each change's files are run in the sandbox.
"""

import argparse
import asyncio
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from engine.tools.sandbox import Sandbox
from projects.code.outline import definitions
from projects.files.snapshot import File
from tests.projects.client import create, files, iterate
from tests.support.deployment import Deployment

SHOP = {
    "cart.py": (
        "TAX = 0.2\n\n\ndef subtotal(prices):\n    return sum(prices)\n\n\n"
        "def total(prices):\n    return subtotal(prices) * (1 + TAX)\n"
    ),
    "text.py": "def slug(title):\n    return title.lower()\n\n\ndef shout(words):\n    return words.upper()\n",
}
SUMS = {
    "stats.py": (
        "def mean(numbers):\n    return sum(numbers) / len(numbers)\n\n\n"
        "def largest(numbers):\n    return min(numbers)\n"
    ),
    "stack.py": (
        "class Stack:\n    def __init__(self):\n        self.items = []\n\n"
        "    def push(self, item):\n        self.items.append(item)\n\n"
        "    def pop(self):\n        return self.items.pop()\n"
    ),
}
GREETER = {
    "greet.py": 'def greet(name):\n    return "Hello, " + name\n\n\ndef count_to(n):\n    return list(range(1, n))\n',
    "config.json": '{\n  "host": "localhost",\n  "port": 8000\n}\n',
}
# The project, the request, and what must then hold. What held before is judged too: see STILL.
CHANGES = [
    (SHOP, "Change the tax rate to 0.25", "total([4]) == 5"),
    (SHOP, "Make slug replace spaces with dashes", "slug('A b') == 'a-b'"),
    (SHOP, "Round the result of total to 2 decimals", "total([0.99]) == 1.19"),
    (SHOP, "Add a function count_items(prices) to cart.py that returns how many there are", "count_items([7, 8]) == 2"),
    (SUMS, "Fix largest: it returns the smallest number", "largest([1, 3, 2]) == 3"),
    (SUMS, "Make mean return 0 for an empty list", "mean([]) == 0"),
    (SUMS, "Add a method peek to Stack that returns the top item", "(filled().peek(), filled().pop()) == (2, 2)"),
    (SUMS, "Create a new file maths.py with a function square(x)", "__import__('maths').square(3) == 9"),
    (GREETER, "Change the port in config.json to 9000", "config() == {'host': 'localhost', 'port': 9000}"),
    (GREETER, "Fix count_to so that the list includes n", "count_to(3) == [1, 2, 3]"),
    (GREETER, "Make greet end with an exclamation mark", "greet('Al') == 'Hello, Al!'"),
    (GREETER, 'Give the name parameter of greet the default "World"', "greet().startswith('Hello, World')"),
]
BANK = {
    "account.py": (
        "class Account:\n    def __init__(self, owner):\n        self.owner = owner\n        self.balance = 0\n\n"
        "    def deposit(self, amount):\n        self.balance += amount\n\n"
        "    def withdraw(self, amount):\n        self.balance += amount\n"
    ),
    "fees.py": (
        "MONTHLY = 5\n\n\ndef yearly():\n    return MONTHLY * 12\n\n\n"
        "def interest(balance):\n    return balance * 0.02\n"
    ),
}
WEATHER = {
    "convert.py": (
        "def to_fahrenheit(celsius):\n    return celsius * 9 / 5\n\n\n"
        "def to_kelvin(celsius):\n    return celsius + 273.15\n"
    ),
    "report.py": (
        'def label(degrees):\n    return str(degrees) + " degrees"\n\n\n'
        "def is_freezing(celsius):\n    return celsius < 0\n"
    ),
    "settings.json": '{\n  "city": "Oslo",\n  "days": 3\n}\n',
}
LIBRARY = {
    "books.py": (
        'def titles(books):\n    return [book["title"] for book in books]\n\n\ndef first(books):\n    return books[0]\n'
    ),
    "people.py": (
        'def full_name(given, family):\n    return given + " " + family\n\n\ndef is_adult(age):\n    return age >= 21\n'
    ),
}
# No prompt or rule was worded with these in view. Once one is, write a new dozen.
HELD_OUT = [
    (BANK, "Fix withdraw: it adds to the balance", "after(10, 4).balance == 6"),
    (BANK, "Raise the monthly fee to 7", "yearly() == 84"),
    (BANK, "Add a method is_empty to Account that says whether the balance is 0", "Account('Al').is_empty() is True"),
    (BANK, "Make interest return 0 for a negative balance", "interest(-100) == 0"),
    (WEATHER, "Fix to_fahrenheit: it forgets to add 32", "to_fahrenheit(100) == 212"),
    (WEATHER, "Make is_freezing true at 0 too", "is_freezing(0)"),
    (WEATHER, "Set days in settings.json to 7", "settings() == {'city': 'Oslo', 'days': 7}"),
    (WEATHER, "Add a function from_kelvin(kelvin) to convert.py that returns Celsius", "from_kelvin(273.15) == 0"),
    (LIBRARY, "Make titles return them sorted", "titles([{'title': 'B'}, {'title': 'A'}]) == ['A', 'B']"),
    (LIBRARY, "Make first return None when there are no books", "first([]) is None"),
    (LIBRARY, "Lower the age in is_adult to 18", "is_adult(18)"),
    (LIBRARY, "Create a new file fines.py with a function fine(days) that returns twice the days", "fine_for(3) == 6"),
]
STILL = {
    "account.py": """
from account import *
from fees import *
def after(paid, taken):
    account = Account("Al")
    account.deposit(paid)
    account.withdraw(taken)
    return account
assert after(5, 0).balance == 5 and after(5, 0).owner == "Al" and yearly() == MONTHLY * 12 and interest(100) == 2
""",
    "convert.py": """
import json
from convert import *
from report import *
settings = lambda: json.load(open("settings.json"))
assert to_fahrenheit(5) - to_fahrenheit(0) == 9 and to_kelvin(0) == 273.15 and label(3) == "3 degrees"
assert is_freezing(-1) and not is_freezing(1) and settings()["city"] == "Oslo"
""",
    "books.py": """
from books import *
from people import *
fine_for = lambda days: __import__("fines").fine(days)
assert titles([{"title": "A"}]) == ["A"] and first([1, 2]) == 1 and full_name("A", "B") == "A B"
assert is_adult(21) and not is_adult(17)
""",
    "cart.py": """
from cart import *
from text import *
assert subtotal([1, 2]) == 3 and total([1]) > 1 and slug("A") == "a" and shout("a") == "A"
""",
    "stats.py": """
from stats import *
from stack import *
def filled():
    stack = Stack()
    stack.push(1)
    stack.push(2)
    return stack
assert mean([1, 3]) == 2 and largest([1]) == 1 and filled().pop() == 2
""",
    "greet.py": """
import json
from greet import *
config = lambda: json.load(open("config.json"))
assert greet("Al").startswith("Hello, Al") and count_to(3)[:2] == [1, 2] and config()["host"] == "localhost"
""",
}


def names_in(contents):
    return {(path, item.name) for path, text in contents.items() for item in definitions(path, text)} | set(contents)


def play(api, sandbox, project, request, wanted):
    run = iterate(api, create(api, project), request, None)
    while (run := api.settle(run, wait=240))["status"] in ("queued", "running"):
        pass
    right, lost = False, set()
    if run["status"] == "completed":
        after = files(api, run)
        lost = names_in(project) - names_in({path: data.decode() for path, data in after.items()})
        judge = f"{STILL[next(iter(project))]}assert {wanted}\n".encode()
        contents = {path: File(data) for path, data in (after | {"judge.py": judge}).items()}
        right = asyncio.run(sandbox.run("python3 judge.py", contents, timeout=60)).exit_code == 0
    report = [f"{'RIGHT' if right else 'WRONG'}, {run['status']}, {run['usage']['calls']} calls: {request}"]
    if not right or run["usage"]["calls"] > 1:
        report += [f"  {step['output']!r}\n    {step['error'] or step['result_type']}" for step in api.steps(run)]
    print("\n".join(report), flush=True)
    return right, bool(lost), run["usage"]["calls"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("url")
    parser.add_argument("--at-once", type=int, default=1)
    parser.add_argument("--only", type=int, nargs="+", default=range(len(CHANGES)), help="Numbers from 0.")
    parser.add_argument("--held-out", action="store_true", help="The second dozen.")
    options = parser.parse_args()
    changes = HELD_OUT if options.held_out else CHANGES
    with tempfile.TemporaryDirectory() as home:
        variables = {"LOOPWRIGHT_MODELS": "openai:small?context=8192&max_output=400", "LOOPWRIGHT_MODEL_TIMEOUT": 900}
        server = Deployment(home, "", options.url, **variables)
        server.token = server.new_token("benchmark")
        api, sandbox = server.start().api(), Sandbox.configured("bubblewrap", Path(home))
        try:
            with ThreadPoolExecutor(options.at_once) as pool:
                results = list(pool.map(lambda number: play(api, sandbox, *changes[number]), options.only))
        finally:
            server.kill()
    right, lost, calls = map(sum, zip(*results, strict=True))
    print(f"{right} of {len(results)} right, in {calls} calls. Code was lost in {lost}.")


if __name__ == "__main__":
    main()
