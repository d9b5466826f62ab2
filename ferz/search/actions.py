"""What the policy can tell the driver to do. Each action is one short step, with its reason."""

from dataclasses import dataclass

from ferz.solvers.engines import Capabilities


@dataclass(frozen=True, slots=True)
class Action:
    why: str

    def __str__(self) -> str:
        engine: Capabilities | None = getattr(self, "engine", None)
        return f"{type(self).__name__}{f' ({engine.name})' if engine else ''}: {self.why}"


@dataclass(frozen=True, slots=True)
class FindCertificate(Action):
    """Weights against any solution."""


@dataclass(frozen=True, slots=True)
class Relax(Action):
    """Draw the linear facts from the model, and measure them."""


@dataclass(frozen=True, slots=True)
class Bound(Action):
    """Start or go on with this engine's route to ruling out a better solution."""

    engine: Capabilities
    # For work that cannot pause. None means no limit.
    seconds: float | None = None


@dataclass(frozen=True, slots=True)
class Drop(Action):
    """Give up that route."""

    engine: Capabilities


@dataclass(frozen=True, slots=True)
class Establish(Action):
    """Find out which of the declared symmetries hold, and perhaps of the proposed ones."""

    proposed: bool
    # The seconds for searches that decide symmetries. None means no limit.
    seconds: float | None = None


@dataclass(frozen=True, slots=True)
class Lower(Action):
    """Make the normal form."""

    # Whether to add constraints that keep about one solution of each class.
    breaking: bool = False


@dataclass(frozen=True, slots=True)
class Search(Action):
    """Start or go on, until the engine has solutions or pauses."""

    engine: Capabilities
    cores: int
    # Whether another engine may yet take over, and would need the solutions given so far.
    impatient: bool = False
    keep: bool = False
    # Whether it is to give up unless it soon has the answer.
    brief: bool = False


@dataclass(frozen=True, slots=True)
class Confirm(Action):
    """End an exhausted search: by the grounds that were found beside it, or else by `routes`."""

    engine: Capabilities
    # Whether those are worth trying.
    proving: bool = True


@dataclass(frozen=True, slots=True)
class Survey(Action):
    """Measure the model's `Structure`."""


@dataclass(frozen=True, slots=True)
class Eliminate(Action):
    """Solve the model by Gaussian elimination, if it is nothing but parity constraints."""


@dataclass(frozen=True, slots=True)
class Divide(Action):
    """Count each independent part by a run of its own, and multiply."""


@dataclass(frozen=True, slots=True)
class Classify(Action):
    """Count what each subgroup fixes by a run of its own, and work out the classes."""


@dataclass(frozen=True, slots=True)
class Plan(Action):
    engine: Capabilities


@dataclass(frozen=True, slots=True)
class Estimate(Action):
    engine: Capabilities


@dataclass(frozen=True, slots=True)
class Count(Action):
    engine: Capabilities
    # None means to the end, and then a lack of memory ends the call.
    seconds: float | None
    cores: int
    # Whether it is only to agree with an answer that is in hand.
    confirming: bool = False


@dataclass(frozen=True, slots=True)
class Recount(Action):
    """Start the recount in the background, by this engine's itinerary, unless it is running."""

    engine: Capabilities
    seconds: float
    cores: int
    # Whether to wait for it a little.
    waits: bool = True


@dataclass(frozen=True, slots=True)
class TakeOver(Action):
    """Drop the searches, and have this engine list the solutions that they have not given."""

    engine: Capabilities


@dataclass(frozen=True, slots=True)
class Finish(Action):
    # None if the certificate finder answered alone, or runs of other models did.
    engine: Capabilities | None
    # The engine whose agreement is the evidence, if there is none better.
    agreeing: Capabilities | None = None


@dataclass(frozen=True, slots=True)
class GiveUp(Action):
    """Raise the error that stopped the work."""
