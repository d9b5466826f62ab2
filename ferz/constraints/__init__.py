"""The registry: a line for each module. Importing one registers its operations, and what a line
names is public as `ferz.name`. Type checkers need the `as` to see that."""

from typing import TYPE_CHECKING

from ferz.constraints import arithmetic as arithmetic, power as power
from ferz.constraints.all_different import all_different as all_different
from ferz.constraints.all_equal import all_equal as all_equal
from ferz.constraints.bin_packing import bin_packing as bin_packing
from ferz.constraints.comparisons import at_most_one as at_most_one, exactly_one as exactly_one
from ferz.constraints.connected import connected as connected
from ferz.constraints.cumulative import cumulative as cumulative, no_overlap as no_overlap
from ferz.constraints.custom import constraint as constraint
from ferz.constraints.cycle import cycle as cycle
from ferz.constraints.element import element as element
from ferz.constraints.extremes import maximum as maximum, minimum as minimum
from ferz.constraints.global_cardinality import global_cardinality as global_cardinality
from ferz.constraints.hamiltonian import (
    circuit as circuit,
    hamiltonian_cycle as hamiltonian_cycle,
    hamiltonian_path as hamiltonian_path,
)
from ferz.constraints.increasing import increasing as increasing
from ferz.constraints.inverse import inverse as inverse
from ferz.constraints.lex import lex_less_equal as lex_less_equal
from ferz.constraints.lex_chain import lex_chain as lex_chain, lex_less as lex_less
from ferz.constraints.logic import all as all, any as any
from ferz.constraints.n_values import n_values as n_values
from ferz.constraints.parity import parity as parity
from ferz.constraints.path import path as path
from ferz.constraints.rectangles import no_overlap_2d as no_overlap_2d
from ferz.constraints.regular import regular as regular
from ferz.constraints.spanning_tree import spanning_tree as spanning_tree
from ferz.constraints.subcircuit import subcircuit as subcircuit
from ferz.constraints.table import allowed_pairs as allowed_pairs, table as table
from ferz.constraints.value_precede import value_precede as value_precede

if not TYPE_CHECKING:
    __all__ = [name for name, value in globals().items() if callable(value)]
