"""Host threads for one job. Any task's failure ends whatever wait the job is in."""

import threading
from collections.abc import Callable
from contextvars import copy_context
from queue import SimpleQueue
from typing import Any


class Task[T]:
    __slots__ = ("arguments", "done", "function", "result")
    result: T

    def __init__(self, function: Callable[..., T], arguments: tuple[Any, ...]) -> None:
        self.function, self.arguments = function, arguments
        self.done = False


class Crew:
    """Leaner than concurrent.futures, whose threads would also hold up an exit while blocked."""

    def __init__(self) -> None:
        self._news: SimpleQueue[None] = SimpleQueue()
        self._awaited: Task[Any] | None = None
        self._error: BaseException | None = None
        self._threads: list[tuple[threading.Thread, SimpleQueue[Task[Any] | None]]] = []

    def team(self, size: int) -> Callable[..., Task[Any]]:
        """Returns a function that gives `function, *arguments` to one of `size` threads.

        Tasks start in order. A thread is started for each of the first tasks. With no threads,
        the caller does each task there and then.
        """
        waiting: SimpleQueue[Task[Any] | None] = SimpleQueue()
        unstarted = size

        def submit[T](function: Callable[..., T], *arguments: Any) -> Task[T]:
            nonlocal unstarted
            task = Task(function, arguments)
            if not size:
                task.result, task.done = function(*arguments), True
                return task
            waiting.put(task)
            if unstarted:
                unstarted -= 1
                for_this_job = copy_context().run
                thread = threading.Thread(
                    target=for_this_job, args=(self._work, waiting), daemon=True
                )
                self._threads.append((thread, waiting))
                thread.start()
            return task

        return submit

    def _work(self, waiting: "SimpleQueue[Task[Any] | None]") -> None:
        while task := waiting.get():
            try:
                task.result = task.function(*task.arguments)
                task.done = True
            except BaseException as error:
                self._error = self._error or error
            # Waking a thread is slow, so the job is woken only for what it waits for.
            if task is self._awaited or not task.done:
                self._news.put(None)

    def wait[T](self, task: Task[T]) -> T:
        self._awaited = task
        while not task.done and self._error is None:
            self._news.get()
        if self._error is not None:
            raise self._error
        return task.result

    def dismiss(self, patience: float | None = None) -> bool:
        """Threads end after their tasks. Waits that long for each, and says whether all did."""
        for _, waiting in self._threads:
            waiting.put(None)
        for thread, _ in self._threads:
            if thread.is_alive():
                thread.join(patience)
        return not any(thread.is_alive() for thread, _ in self._threads)
