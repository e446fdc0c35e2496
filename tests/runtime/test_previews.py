"""A step's text, from the process that drives it to a follower, over a line that loses messages."""

import random

from engine.store import previews
from engine.store.previews import Previews
from web.live.previews import Tokens

STARTED = {"type": "step_started", "step_id": "1", "key": "k"}


class Watchlist:
    def __init__(self, sender):
        self.sender = sender

    def rewind(self, run):
        self.sender.watch({"address": "web", "runs": [run], "rewind": True})


def test_text_goes_only_to_those_who_watch_and_only_while_they_do(monkeypatch):
    sender = Previews()
    for run in ("watched", "unwatched"):
        sender.begin(run, 0, STARTED)
        sender.add(run, "k", "so far")
    assert not sender.take()
    monkeypatch.setattr(previews, "WATCH_SECONDS", 0)
    Watchlist(sender).rewind("watched")
    assert {to: [(p["run"], p["text"]) for p in sent] for to, sent in sender.take().items()} == {
        "web": [("watched", "so far")]
    }
    sender.forget_watchers()
    sender.add("watched", "k", "more")
    assert not sender.take()


def test_tokens_always_join_into_the_start_of_the_reply_whatever_is_lost():
    for seed in range(50):
        rng, sender, written, events = random.Random(seed), Previews(), "", []
        tokens = Tokens(watchlist := Watchlist(sender))
        sender.begin("run", 0, STARTED)
        for number in range(40):
            sender.add("run", "k", f"{number} ")
            written += f"{number} "
            if number == 5 or rng.random() < 0.1:
                watchlist.rewind("run")
            for preview in sender.take()["web"]:
                if number > 36 or rng.random() < 0.6:
                    events += tokens.events(preview)
            assert written.startswith("".join(event["text"] for event in events[1:]))
        assert (events[0], "".join(event["text"] for event in events[1:])) == (STARTED, written)


def test_text_that_arrives_after_its_try_has_ended_is_dropped_and_the_next_try_starts_anew():
    sender = Previews()
    tokens = Tokens(watchlist := Watchlist(sender))
    watchlist.rewind("run")
    sender.begin("run", 2, STARTED)
    tokens.note({"type": "retry_scheduled", "key": "k", "seq": 3})
    sender.begin("run", 3, STARTED)
    assert [list(tokens.events(preview)) for preview in sender.take()["web"]] == [[], [STARTED]]


def test_many_watched_steps_take_turns_and_a_committed_ones_last_words_do_not_wait():
    sender = Previews()
    sender.watch({"address": "web", "runs": list("abcde"), "rewind": True})
    for run in "abcde":
        sender.begin(run, 0, STARTED)
    assert [preview["run"] for preview in sender.take(2, {"e"})["web"]] == ["a", "b", "e"]
    sender.add("a", "k", "more")
    sender.add("c", "k", "more")
    assert [preview["run"] for preview in sender.take(2)["web"]] == ["c", "d"]
