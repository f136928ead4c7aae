"""Time one side of one row in this process, and print the best passing result as JSON."""

import copy
import json
import sys
import time
from dataclasses import replace

import numpy as np
from rows import ACCURACY, ROWS
from threadpoolctl import threadpool_limits

REPEAT_FOR = 1.0  # seconds; a run that takes longer than this is made once
SLOW = 3.0  # seconds, beyond which a second count of threads is not tried


def main(module, entrants_of, thread_counts=(None,)):
    name, seed = sys.argv[1:]
    row, results = ROWS[name], []
    data = row.data(int(seed))
    for entrant in entrants_of(row):
        function, settings = getattr(module, entrant.function), dict(entrant.settings or {})
        settings |= {"tol": entrant.tol} if entrant.tol else {}
        for threads in thread_counts:
            settings |= {"threads": threads} if threads else {}
            with threadpool_limits(threads):
                seconds, error = _measure(function, settings, row, data)
            results.append(
                {"who": entrant.function, "seconds": seconds, "error": error, **settings}
            )
            if seconds > SLOW:
                break
    print(json.dumps(min(results, key=lambda one: (one["error"] > ACCURACY, one["seconds"]))))


def _measure(function, settings, row, data):
    """The best time, compilation aside, and the error. Tightens `settings` until that passes."""

    def once(data, question):
        fresh = copy.deepcopy(data)  # peers overwrite X, and SciPy remembers its checks
        start = time.perf_counter()
        answer = function(fresh, question, **settings)
        return time.perf_counter() - start, answer

    corner = _corner(data)
    once(corner, row.ask(corner))
    question = row.ask(data)
    for _ in range(6):
        seconds, answer = once(data, question)
        if (error := row.error(data, answer)) <= ACCURACY or "tol" not in settings:
            break
        settings["tol"] /= np.sqrt(10)
    times = [seconds]
    while sum(times) < REPEAT_FOR and len(times) < 15:
        times.append(once(data, question)[0])
    return min(times), error


def _corner(data):
    """A small problem of the same types, on which to compile."""
    X = data.X[:500, :200].copy(order="K") if isinstance(data.X, np.ndarray) else data.X[:500, :200]
    groups = None if data.groups is None else data.groups[:200]
    return replace(data, X=X, y=data.y[:500], groups=groups)
