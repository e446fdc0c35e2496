"""The facts of the files that were last studied, by path and content. It needs no Django."""

import pickle
import threading
from collections import OrderedDict
from collections.abc import Collection, Iterable

from projects.code.study import Facts
from projects.files.limits import MAX_STUDIED_BYTES

MOST_SOURCE_BYTES = 2 * MAX_STUDIED_BYTES

Key = tuple[str, str, bool, str]  # Path, content hash, whether the file was studied closely, and the code page.


class KnownFacts:
    """The least recently used go first. Those of an earlier server stay pickled until they are needed."""

    def __init__(self) -> None:
        self._items: OrderedDict[Key, tuple[int, Facts | bytes]] = OrderedDict()  # Each with its weight.
        self._weight = 0
        self._lock = threading.Lock()

    def __len__(self) -> int:
        return len(self._items)

    def find(self, keys: Iterable[Key]) -> dict[str, Facts]:
        found = {}
        with self._lock:
            for key in keys:
                if item := self._items.pop(key, None):
                    weight, facts = item
                    found[key[0]] = pickle.loads(facts) if isinstance(facts, bytes) else facts
                    self._items[key] = weight, found[key[0]]
        return found

    def put(self, key: Key, facts: Facts) -> None:
        with self._lock:
            if key not in self._items:
                self._items[key] = (weight := 500 + (facts.tokens * 4 if facts.terms else 0)), facts
                self._weight += weight
            while self._weight > MOST_SOURCE_BYTES:
                _, (weight, _) = self._items.popitem(last=False)
                self._weight -= weight

    def dump(self, files: Collection[tuple[str, str]]) -> bytes:
        """Those of these paths and hashes."""
        with self._lock:
            kept = {
                key: (weight, facts if isinstance(facts, bytes) else pickle.dumps(facts))
                for key, (weight, facts) in self._items.items()
                if key[:2] in files
            }
        return pickle.dumps(kept)

    def load(self, dumped: bytes) -> None:
        with self._lock:
            self._items = OrderedDict(pickle.loads(dumped))
            self._weight = sum(weight for weight, _ in self._items.values())


known_facts = KnownFacts()
