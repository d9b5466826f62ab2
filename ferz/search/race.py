"""SAT and CP-SAT side by side. Which finds a solution first is hard to tell from a model."""

from contextlib import closing
from dataclasses import replace
from time import monotonic

from ferz.core.claim import Claim, Search, Stats, Task, is_answer, news_of
from ferz.core.deadline import POLL
from ferz.core.errors import TooLargeError
from ferz.core.ragged import Ints
from ferz.search.engines import engine

# Past this size CP-SAT is seldom first, and may take a core for long after it is told to stop.
MOST_CLAUSES = 1_000_000


def race(task: Task, stats: Stats) -> Search:
    """SAT starts alone, and CP-SAT joins at its first pause. `stats` may name it the "winner"."""
    with closing(engine("sat", task.deadline)(task, stats)) as sat:
        news = news_of(sat)
        if not is_answer(news) and stats["clauses"] <= MOST_CLAUSES:
            second: Stats = {}
            own, due = replace(task, workers=task.workers - 1), monotonic()
            with closing(engine("cpsat", task.deadline)(own, second)) as rival:
                while not is_answer(news):
                    try:
                        if is_answer(other := news_of(rival)):
                            sat.close()
                            stats.clear()
                            stats.update(second, winner="cpsat")
                            return (yield from _rest(other, rival))
                    except TooLargeError:
                        break
                    if monotonic() >= due and not isinstance(news, Claim):
                        yield news
                        due = monotonic() + POLL / 5
                    news = news_of(sat)
        return (yield from _rest(news, sat))


def _rest(news: Ints | Claim, search: Search) -> Search:
    if isinstance(news, Claim):
        return news
    yield news
    return (yield from search)
