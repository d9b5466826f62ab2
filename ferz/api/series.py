"""Several searches for one question."""

import math
from collections.abc import Mapping
from typing import Any

from ferz.api import calls
from ferz.api.result import Result
from ferz.core.deadline import NEVER
from ferz.core.errors import InputError, TimeLimitError
from ferz.language.model import Model
from ferz.search.options import Options


class Series:
    """Searches that share some options and one time limit, which raises when it runs out."""

    def __init__(self, options: Mapping[str, Any]) -> None:
        self.options = checked = Options.of(options)
        if checked.save is not None:
            raise InputError("this question takes several searches, so it has no one file to save")
        if checked.has("hint"):
            raise InputError("this question takes several searches, so it takes no hint")
        self._options, self.deadline = options, NEVER.within(checked.time_limit)

    def ask(self, model: Model, call: Any = calls.feasible, **own: Any) -> Result:
        result: Result = call(
            model, **{**self._options, **own, "time_limit": max(0, self.deadline.remaining)}
        )
        if result.timed_out:
            raise TimeLimitError("the time limit ran out")
        return result

    def decide(
        self, model: Model, patience: float, proving: float = math.inf, **own: Any
    ) -> Result:
        """Like `ask`, for a model that is soon solved or else likely to be refuted by weights.

        After `patience` seconds `prove`, which gives weights more time, gets `proving` seconds.
        It has no place if the options name an engine or forgo confirmation.
        """
        if self.options.confirm and not self.options.engine:
            for call, seconds, more in (calls.feasible, patience, own), (calls.prove, proving, {}):
                limit = max(0, min(seconds, self.deadline.remaining))
                result = call(model, **{**self._options, **more, "time_limit": limit})
                # A limit that cuts off only the confirmation is no time-out. A refutation with no
                # certificate to read, such as a recount, leaves `prove` its turn.
                settled = result.solution is not None or result.certificate is not None
                if settled or (more.get("confirm") is False and not result.timed_out):
                    return result
        return self.ask(model, **own)
