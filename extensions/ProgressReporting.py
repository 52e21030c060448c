"""How slow work reports its progress."""

from collections.abc import Callable, Collection, Iterator

type Progress = Callable[[str, float], None] | None  # called with a task and the fraction done


def iterate_with_progress[T](items: Collection[T], task: str, progress: Progress) -> Iterator[T]:
    """Yield the items, calling `progress` before each with the fraction of them that is done."""
    for index, item in enumerate(items):
        if progress:
            progress(task, index / len(items))
        yield item


def prefix_progress(task: str, progress: Progress) -> Progress:
    """A callback for the steps of a task, which puts the task's name before each step's."""
    if progress is None:
        return None
    return lambda step, fraction: progress(f"{task}, {step}", fraction)
