"""The nodes that hand work to workers: farms and maps."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Sequence
from time import perf_counter
from typing import Any

from skel.runtime.backend import Task, even_runs
from skel.runtime.dispatch import Dispatcher
from skel.runtime.failures import Failure, Raised, WorkerDied, blame
from skel.runtime.grain import Grain
from skel.runtime.inline import Batch, Many, Parts, parts_of
from skel.runtime.nodes import Feedback, Node, Token, send_back
from skel.runtime.waiting import ByPriority
from skel.skeletons.program import Again, Farm, Map, Stage, name_of

_LOOKAHEAD = 8  # windows of finished work that may wait behind one slow item
_OVERRUN = 4  # a batch that takes this many times too long hands its other items back


class _Parallel:
    """Keeps a bounded line of tokens, and lets the first leave when it is done."""

    def __init__(
        self, stage: Stage, upstream: Node, dispatcher: Dispatcher, loop: Feedback | None
    ) -> None:
        self._name = name_of(stage)
        self._stage = stage
        self._upstream = upstream
        self._dispatcher = dispatcher
        self._loop = loop
        self._line: deque[Token] = deque()
        self._held = 0  # tokens taken and not yet passed on
        self._delivered = 0
        self._running = 0  # tasks
        self._stopped = False  # an error is on its way out, so take no more
        self._upstream_error: Exception | None = None

    def pull(self) -> Token | None:
        line = self._line
        while True:
            while self._start_more():
                pass
            if not (line and line[0].done):
                if self._upstream_error is not None and not self._held:
                    raise self._upstream_error
                return None
            token = line.popleft()
            self._held -= 1
            self._delivered += 1
            kind = type(token.value)
            if kind is Again:
                send_back(token, self._loop, self._stage)
            elif kind is Many:
                self._unpack(token)
            elif kind is Raised:
                raise token.release().error
            else:
                return token

    def backlog(self) -> float:
        return self._held + self._upstream.backlog()

    def _start_more(self) -> bool:
        """Start work if there is both room and input, and say whether there was."""
        raise NotImplementedError

    def _has_room(self, window: int) -> bool:
        blocked = self._line and not self._line[0].done
        return self._held < (window * _LOOKAHEAD if blocked else window)

    def _take(self) -> Token | None:
        if self._stopped:
            return None
        try:
            token = self._upstream.pull()
        except Exception as error:  # the results before it leave first
            self._stopped, self._upstream_error = True, error
            return None
        if token is not None:
            token.done = False
            self._held += 1
        return token

    def _unpack(self, token: Token) -> None:
        results = token.release()
        token.family.alive += len(results) - 1
        self._held += len(results)
        self._line.extendleft(Token(result, token.family) for result in reversed(results))


class FarmNode(_Parallel):
    def __init__(
        self, farm: Farm[Any, Any], upstream: Node, dispatcher: Dispatcher, loop: Feedback | None
    ) -> None:
        super().__init__(farm, upstream, dispatcher, loop)
        self._farm = farm
        self._seconds = dispatcher.runtime.grain
        adapts = farm.batch == "auto" and not dispatcher.inline
        self._grain = Grain(self._seconds) if adapts else None
        self._size = 1 if farm.batch == "auto" else farm.batch
        self._work = Batch(farm, _OVERRUN * self._seconds if adapts else math.inf)
        self._handed_back: deque[Token] = deque()

    def _start_more(self) -> bool:
        window = self._dispatcher.window
        if self._running >= window or self._running == self._farm.workers:
            return False
        priority = None
        if self._handed_back:
            size = min(self._size, -(-len(self._handed_back) // window))
            tokens = [self._handed_back.popleft() for _ in range(size)]
        elif self._has_room(window * self._size):
            tokens, priority = self._gather(window)
        else:
            return False
        if not tokens:
            return False
        task = Task(self._name, self._work, [token.value for token in tokens], len(tokens))
        task.ticket = tokens, priority
        self._running += 1
        self._dispatcher.start(task, self._finish)
        return True

    def _gather(self, window: int) -> tuple[list[Token], Any]:
        """Take a batch from upstream. In a prioritised loop, also give its highest priority."""
        size, priority, deadline = self._size, None, math.inf
        if self._grain is not None:
            if isinstance(self._loop, ByPriority) and self._loop:
                priority = self._loop.highest()
                size = size if self._grain.is_quick(priority) else 1
            if size > 1:  # near the end, leave some for every worker
                size = int(min(size, 1 + self._upstream.backlog() / window))
            deadline = perf_counter() + self._seconds  # slow input is not worth waiting for
        tokens: list[Token] = []
        while (token := self._take()) is not None:
            tokens.append(token)
            if len(tokens) == size or perf_counter() > deadline:
                break
        if self._farm.ordered:
            self._line.extend(tokens)
        return tokens, priority

    def _finish(self, task: Task) -> None:
        self._running -= 1
        tokens, priority = task.ticket
        if task.error is not None:
            tokens, outcomes = self._salvage(tokens, task.error)
        else:
            outcomes = task.result
            if self._grain is not None:
                self._grain.measure(task.ended - task.started, len(outcomes), priority)
                self._size = self._grain.size(self._delivered, tokens[0].value, outcomes[0])
        task.size = len(outcomes)
        for token, outcome in zip(tokens, outcomes, strict=False):
            token.value = self._failed(token, outcome) if type(outcome) is Raised else outcome
            token.done = True
        if not self._farm.ordered:
            self._line.extend(tokens[: len(outcomes)])
        if len(outcomes) < len(tokens) and type(tokens[len(outcomes) - 1].value) is not Raised:
            self._handed_back.extendleft(reversed(tokens[len(outcomes) :]))

    def _salvage(self, tokens: list[Token], error: BaseException) -> tuple[list[Token], list[Any]]:
        """Pin a whole task's failure on the item that killed its worker, or else raise it."""
        if not isinstance(error, WorkerDied) or error.position is None:
            raise error
        culprit = tokens.pop(error.position)
        blame(error, self._name, culprit.value)
        self._handed_back.extendleft(reversed(tokens))
        if self._farm.on_error is None:
            raise error
        return [culprit], [Raised(error)]

    def _failed(self, token: Token, raised: Raised) -> Any:
        if self._farm.on_error is None:
            self._stopped = True
            return raised
        self._farm.on_error(Failure(self._name, token.value, raised.error))
        return Many()


class _Round:
    """One item in a map, and what its tasks have given so far."""

    def __init__(self, token: Token, parts: Sequence[Any], tasks: int) -> None:
        self.token = token
        self.parts = parts
        self.tasks = tasks
        self.subtrees: list[Any] = []


class MapNode(_Parallel):
    def __init__(
        self, stage: Map[Any, Any], upstream: Node, dispatcher: Dispatcher, loop: Feedback | None
    ) -> None:
        super().__init__(stage, upstream, dispatcher, loop)
        self._map = stage
        self._work = Parts(stage)

    def _start_more(self) -> bool:
        dispatcher = self._dispatcher
        if self._running >= dispatcher.window or not self._has_room(dispatcher.window):
            return False
        token = self._take()
        if token is None:
            return False
        self._line.append(token)
        parts, handles = parts_of(self._map, token.value)
        shares = self._share_out(len(parts), handles)
        round_ = _Round(token, parts, len(shares))
        if not shares:
            self._complete(round_)
        # With nothing else to attend to, the caller saves a hand-over by taking the last share.
        idle = not (dispatcher.runtime.remote or dispatcher.busy or self._upstream.backlog())
        own = shares[-1] if idle and 0 < len(shares) <= dispatcher.workers else None
        item = token.value if self._map.over else None
        for share in shares:
            home, indices = share
            payload = indices, [parts[index] for index in indices], handles is not None, item
            task = Task(self._name, self._work, payload, len(indices))
            task.ticket, task.home = round_, home
            self._running += 1
            dispatcher.start(task, self._finish, here=share is own)
        return True

    def _share_out(self, count: int, handles: Any) -> list[tuple[Any, Sequence[int]]]:
        dispatcher = self._dispatcher
        runtime = dispatcher.runtime
        if handles is not None and (runtime.remote or self._map.then is not None):
            return runtime.spread(handles)
        # Parts may be uneven, so there are several tasks for each worker to take on demand.
        each = 1 if dispatcher.inline or self._map.fn is None else 4 if runtime.remote else 16
        return [(None, run) for run in even_runs(count, each * dispatcher.workers)]

    def _finish(self, task: Task) -> None:
        self._running -= 1
        round_, error = task.ticket, task.error
        if error is not None:
            if isinstance(error, WorkerDied) and error.position is not None:
                self._blame_part(error, round_, error.position)
            round_.token.value, round_.token.done, self._stopped = Raised(error), True, True
        elif not round_.token.done:
            round_.subtrees += task.result
            round_.tasks -= 1
            if not round_.tasks:
                self._complete(round_)

    def _complete(self, round_: _Round) -> None:
        token = round_.token
        try:
            token.value = self._work.join(token.value, round_.subtrees)
        except Exception as error:
            token.value, self._stopped = Raised(error), True
        token.done = True

    def _blame_part(self, error: BaseException, round_: _Round, index: int) -> None:
        if self._map.over:
            blame(error, f"{self._name}, block {index}", round_.token.value)
        else:
            blame(error, self._name, round_.parts[index])
