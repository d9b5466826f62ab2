"""What the answers that come with an argument share: being written as Markdown or LaTeX."""

from abc import ABC, abstractmethod

from ferz.render import documents
from ferz.render.prose.argument import Argument


class Document(ABC):
    @abstractmethod
    def _told(self) -> tuple[str, Argument]:
        """The title, and the argument under it."""

    @property
    def markdown(self) -> str:
        """The claim and the argument as a document."""
        return documents.markdown(*self._told())

    @property
    def latex(self) -> str:
        """Like `markdown`, with the pictures in TikZ."""
        return documents.latex(*self._told())
