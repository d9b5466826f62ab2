"""State a combinatorial problem once, solve it with CP-SAT or as CNF, and get a checked answer.

A name that is imported `as` itself is public. So is each that `ferz.constraints` lists.
"""

import importlib
from typing import TYPE_CHECKING

from ferz import models as models
from ferz.api.analysis import possible_values as possible_values, unique as unique
from ferz.api.calls import (
    Solutions as Solutions,
    count as count,
    for_each as for_each,
    pareto as pareto,
    prove as prove,
    solutions as solutions,
    solve as solve,
)
from ferz.api.certificate import Certificate as Certificate, verify as verify
from ferz.api.conflict import explain as explain
from ferz.api.exchange import encode as encode, export as export, load as load
from ferz.api.free_cells import where_free as where_free
from ferz.api.repair import repair as repair
from ferz.api.result import Result as Result, Status as Status
from ferz.api.sequence import CountSequence as CountSequence, sequence as sequence
from ferz.api.session import Session as Session
from ferz.api.sheet import Sheet as Sheet
from ferz.api.solution import STOP as STOP, Incumbent as Incumbent, Solution as Solution
from ferz.api.statistics import distribution as distribution, sample as sample
from ferz.api.theorem import Theorem as Theorem, classify as classify
from ferz.boards.board import Board as Board
from ferz.boards.drawings import read_board as read_board, read_piece as read_piece
from ferz.constraints import *  # noqa: F403
from ferz.constraints.wildcards import ANY as ANY
from ferz.core.errors import (
    FerzError as FerzError,
    InputError as InputError,
    MemoryLimitError as MemoryLimitError,
    SolverError as SolverError,
    TimeLimitError as TimeLimitError,
    TooLargeError as TooLargeError,
    UnsupportedError as UnsupportedError,
    VerificationError as VerificationError,
)
from ferz.encodings import encoding as encoding
from ferz.language import protocols  # noqa: F401
from ferz.language.expression import Condition as Condition, Expression as Expression
from ferz.language.functions import (
    array as array,
    concatenate as concatenate,
    groups as groups,
    if_then_else as if_then_else,
    sum as sum,
)
from ferz.language.model import Model as Model
from ferz.render import bare  # noqa: F401
from ferz.verification.evidence import Evidence as Evidence

if TYPE_CHECKING:
    from ferz import experiments as experiments, testing as testing

    __version__: str
else:

    def __getattr__(name: str) -> object:
        """Most programs need none of these, so they are imported when first named."""
        if name == "__version__":
            return importlib.import_module("importlib.metadata").version("ferz")
        if name not in ("experiments", "testing"):
            raise AttributeError(f"module 'ferz' has no attribute {name!r}")
        return importlib.import_module(f"ferz.{name}")

    __all__ = [name for name, value in globals().items() if name[0] != "_" and callable(value)]
    __all__ += ["ANY", "STOP", "experiments", "models", "testing"]
