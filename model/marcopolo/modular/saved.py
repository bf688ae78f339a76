"""Saving and loading modules. Only requests are used, so the model, the simulated circuit and a board are alike."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path

import numpy as np

from marcopolo.compiled import Array
from marcopolo.config import MODULAR_LEARNERS
from marcopolo.encodings import Kind, Outcome, Refusal, Stored
from marcopolo.errors import InputError
from marcopolo.files import atomic_path
from marcopolo.learner import Learner
from marcopolo.modular.interface import ModularLearner
from marcopolo.modular.module_file import MAGIC, SavedModules, outcomes, read_modules, transitions


def save_modules(learner: Learner, path: str | Path) -> None:
    """Commit what the observers hold, unless the bank is frozen, and write every module to `path`."""
    with carrying_modules(learner, save=path):
        pass


def load_modules(learner: Learner, path: str | Path) -> SavedModules:
    """Clear the learner and fill its bank from `path`. If the file is refused, the learner is untouched."""
    modular, saved = _modular(learner), read_modules(path)
    modules, states, actions = saved.bank.shape
    slots = modular.config.modules
    if (states, actions) != (modular.states, modular.actions):
        raise InputError(
            f"{path} was saved for another size: {states} states × {actions} actions, "
            f"and this learner has {modular.states} × {modular.actions}"
        )
    if modules > slots:
        raise InputError(f"{path} holds {modules} modules, and this bank has room for {slots}: use --modules {modules}")
    modular.clear()
    frozen = _commit(modular) is None
    modular.configure(freeze=False)
    try:
        for words in [*saved.bank, *saved.spares][:slots]:
            modular.load_module(words)
    finally:
        modular.configure(freeze=frozen)
    return saved


@contextmanager
def carrying_modules(
    learner: Learner, *, load: str | Path | None = None, save: str | Path | None = None
) -> Iterator[None]:
    """Load before the block and save after it, if it succeeds. Both paths are checked before it runs.

    They may be one file: what was loaded and is no longer in the bank is saved among the spares.
    """
    if save is not None:
        _modular(learner)
    with nullcontext() if save is None else _output(Path(save)) as scratch:
        loaded = None if load is None else load_modules(learner, load)
        yield
        if scratch:
            earlier = [*loaded.bank, *loaded.spares] if loaded else []
            scratch.write_bytes(_collect(_modular(learner), earlier).to_bytes())


@contextmanager
def _output(path: Path) -> Iterator[Path]:
    with atomic_path(path) as scratch:
        if path.exists():
            with path.open("rb") as file:
                if not MAGIC.startswith(file.read(len(MAGIC))):
                    raise InputError(f"will not save over {path}: it is not a file of saved modules")
        yield scratch


def _collect(learner: ModularLearner, earlier: Sequence[Array]) -> SavedModules:
    before = _read_bank(learner)
    stored = _commit(learner)
    if stored is None and not before:
        raise InputError("the bank is frozen and empty, so there is nothing to save")
    after = _read_bank(learner) if stored else before
    bank = list(after)
    # A run that ends just after a change has seen a few rules, which must not take the slot of a whole maze.
    for slot, words in enumerate(before):
        if not _knows_all(after[slot], words) and not (outcomes(after[slot]) == Outcome.GOAL).any():
            bank[slot] = words
    spares: list[Array] = []
    for words in (*after, *before, *earlier):
        if not any(_knows_all(kept, words) for kept in (*bank, *spares)):
            spares.append(words)
    shape = -1, learner.states, learner.actions
    return SavedModules(learner.config.learner, np.reshape(bank, shape), np.reshape(spares, shape))


def _commit(learner: ModularLearner) -> Stored | None:
    """What a commit stored, or None if the bank is frozen."""
    reply = learner.request(Kind.COMMIT)
    return None if reply.error == Refusal.BANK else Stored(reply.stored)


def _read_bank(learner: ModularLearner) -> list[Array]:
    return [learner.read_module(module) for module in range(learner.status.used)]


def _knows_all(module: Array, other: Array) -> bool:
    return bool(((other == 0) | (transitions(module) == transitions(other))).all())


def _modular(learner: Learner) -> ModularLearner:
    if not isinstance(learner, ModularLearner):
        raise InputError(f"only {' and '.join(MODULAR_LEARNERS)} have modules to save and load")
    return learner
