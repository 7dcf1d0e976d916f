"""Keeping what a recogniser learns online."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from gspped.model.errors import GsppedError
from gspped.model.files import check_writable
from gspped.model.trained import Model
from gspped.model.training import store

from ..pictures.images import Tell
from ..recogniser import Recogniser

MORE_ROOM = "train it again with a larger --capacity, or with --cutoff 0.5 to prune it"


@contextmanager
def learning(recogniser: Recogniser, path: Path, output: Path | None, tell: Tell) -> Iterator[None]:
    """However the block ends, add what it has learnt to the model at `path`, or save `output`."""
    from gspped.model.training.extend import rebased

    before, target = recogniser.model, output or path
    in_place = target.resolve() == path.resolve()
    if _is_full(before):
        raise GsppedError(
            f"{path} has no room to learn: all {before.options.capacity} templates are in use; "
            f"{MORE_ROOM}"
        )
    check_writable(target)
    try:
        yield
    finally:
        after = recogniser.model
        learnt = len(after.bank.templates) - len(before.bank.templates)
        if not in_place:
            store.save(after, target)
        elif learnt:
            # Another command may have changed the file meanwhile.
            after = store.update(path, lambda current: rebased(current, before, after))
        # Only now, since the terminal may have gone.
        if learnt or not in_place:
            tell(f"Learnt {learnt} templates and saved {target}.")
        else:
            tell(f"Nothing was both new and safe to learn, so {path} is unchanged.")
        if _is_full(after):
            tell(f"The model is full and has stopped learning; {MORE_ROOM}.")


def _is_full(model: Model) -> bool:
    return len(model.bank.templates) >= model.options.capacity
