"""The progress bar of long calls."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

Reporter = Callable[[str, float], None]

_QUIET_SECONDS = 0.5


@contextmanager
def progress_bar() -> Iterator[Reporter | None]:
    """Yield the `progress` argument of a long call into the core.

    If standard error is a terminal, it draws a bar there once the work has taken half a second,
    and erases it at the end. Only the main thread draws, so that bars never overlap.
    """
    terminal = sys.stderr is not None and sys.stderr.isatty()
    if not terminal or threading.current_thread() is not threading.main_thread():
        yield None
        return
    start = time.monotonic()
    draw: Reporter | None = None

    with ExitStack() as stack:

        def report(stage: str, fraction: float) -> None:
            nonlocal draw
            if time.monotonic() - start >= _QUIET_SECONDS:
                draw = draw or stack.enter_context(_terminal_bar())
                draw(stage, fraction)

        yield report


@contextmanager
def _terminal_bar() -> Iterator[Reporter]:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn

    with Progress(
        "{task.description}",
        BarColumn(),
        TaskProgressColumn(),
        console=Console(stderr=True),
        auto_refresh=False,
        transient=True,
        redirect_stdout=False,
    ) as bar:
        task = bar.add_task("", total=1)
        yield lambda stage, done: bar.update(task, description=stage, completed=done, refresh=True)
