"""Progress bars on stderr for downloads and long-running jobs."""

import contextlib
from collections.abc import Callable, Iterator

_MIN_REPORTED_JOB_SECONDS = 2.0


@contextlib.contextmanager
def show_download_progress() -> Iterator[tuple[Callable[[str, int, int], None], Callable[[str], None]]]:
    """Yield the progress and notice callbacks for `ModelStore.fetch_model`."""
    from rich.console import Console
    from rich.progress import BarColumn, DownloadColumn, Progress, TaskID, TextColumn, TimeRemainingColumn

    console = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)
    columns = (TextColumn("{task.description}"), BarColumn(), DownloadColumn(), TimeRemainingColumn())
    task_ids: dict[str, TaskID] = {}
    with Progress(*columns, console=console, redirect_stdout=False, disable=not console.is_terminal) as display:

        def report_progress(model_name: str, downloaded_bytes: int, total_bytes: int) -> None:
            if model_name not in task_ids:
                task_ids[model_name] = display.add_task(model_name, completed=downloaded_bytes)
                if display.disable:
                    console.print(f"Downloading {model_name}.")
            display.update(task_ids[model_name], completed=downloaded_bytes, total=total_bytes)

        yield report_progress, console.print


@contextlib.contextmanager
def show_stage_progress() -> Iterator[Callable[[str, float], None]]:
    """Yield a callback that updates a bar for the current stage, or prints one line per stage if there is no TTY."""
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    with Progress(console=console, transient=True, redirect_stdout=False, disable=not console.is_terminal) as display:
        task_id = display.add_task("")

        def report_progress(stage: str, fraction: float) -> None:
            if display.disable and stage != display.tasks[0].description:
                console.print(f"{stage}.")
            display.update(task_id, description=stage, completed=100 * fraction)

        yield report_progress


@contextlib.contextmanager
def show_file_progress(
    name: str,
) -> Iterator[tuple[Callable[[float | None], None], Callable[[], contextlib.AbstractContextManager[None]]]]:
    """Yield a callback that takes the fraction done, and a context manager in which stdout may be written.

    If stderr is not a TTY, a line is printed at each tenth instead, once the job has lasted long enough to need one.
    """
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

    console = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)
    columns = (TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn(), TimeRemainingColumn())
    display = Progress(*columns, console=console, transient=True, redirect_stdout=False, refresh_per_second=4)
    task_id = display.add_task(name, total=None)
    reported_tenths = 0

    def report_progress(fraction: float | None) -> None:
        nonlocal reported_tenths
        if fraction is None:
            return
        display.update(task_id, total=1, completed=fraction)
        is_slow = (display.tasks[0].elapsed or 0) >= _MIN_REPORTED_JOB_SECONDS
        if not console.is_terminal and is_slow and (tenths := int(10 * fraction)) > reported_tenths:
            reported_tenths = tenths
            console.print(f"{name}: {fraction:.0%}")

    @contextlib.contextmanager
    def hide_progress() -> Iterator[None]:
        if console.is_terminal:
            display.stop()
        yield
        if console.is_terminal:
            display.start()

    with display if console.is_terminal else contextlib.nullcontext():
        yield report_progress, hide_progress
