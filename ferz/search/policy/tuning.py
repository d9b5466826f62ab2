"""The policy's constants, and the budgets that follow from them alone."""

from typing import NamedTuple


class Effort(NamedTuple):
    """The certificate finder's time: a share of the rest, and some seconds besides."""

    share: float
    seconds: float
    # In place of those, once a search has found nothing: with a proof in hand, and without.
    after_proof: float
    after_no_proof: float


# Times are in seconds. Values marked * were chosen by measurement on benchmarks/.

# Colourings turn up within milliseconds or seldom at all, and only `prove` is there for them.*
USUAL, PROVING = Effort(0.08, 0.02, 0.03, 1.0), Effort(1.0, 2.0, 5.0, 5.0)
# A model with an objective seldom lacks solutions, so there the finder has no seconds at first.
OPTIMISING = USUAL._replace(seconds=0.0)
# The search for a simpler certificate limits its own work. This is in case that takes long.
SIMPLIFYING = 4.0
# With fewer terms than this, the search takes the first step, and the finder follows if need be.*
TINY = 1000

# Past about this range of a variable or a sum, SAT needs binary arithmetic, and is slow.*
WIDE = 1024
# Each shape of sum is encoded on its own, and so many take longer than most searches.*
MOST_UNLIKE_SUMS = 500
# Past this `sum_work`, CP-SAT as a rule has a solution before SAT has its clauses.*
MOST_SUM_WORK = 100_000
# Where other constraints take more clauses than this, CP-SAT is seldom first.*
MOST_CLAUSES_TO_RACE = 1_000_000

# Symmetry only saves a plain count time. So searches that decide it get this long in all, and a
# puzzle's proposals are passed over beyond this many terms, where matching them is slow.
SYMMETRY_SECONDS, SYMMETRY_TERMS = 2.0, 200_000

# What it takes to load a counting engine, and for each term to plan a sweep and to match the
# symmetries. A listing gets as long as the sweep's share of that to finish.*
LOADING, PLANNING, MATCHING = 0.3, 1e-5, 4e-6
# What a state takes the sweep, on one core.
STATE = 5e-8
# A listing is left alone at least this long.*
UNDISTURBED = 0.01
# A listing of no more solutions and terms than these has so long to give a proof, before a recount.
FEW_SOLUTIONS, FEW_TERMS, PROOF_FIRST = 400, 2000, 0.2
# Backtracking suits a model that has no more sums and long clauses than this, and at least this
# share of its variables in an exactly-one or an all_different.
MOST_SIDES, LEAST_COVERED = 32, 0.8
# The others get this share of the time that it should need, which symmetry cuts so many fold.
RIVALS, SYMMETRY_GAIN = 0.15, 4
# Its probes show solutions to be dense if they take no more than this each.
DENSE_EACH = 1e-4
# Ganak joins in where a plan's guess passes the first of these. The sweep leaves it a core to
# itself from the second on.
WIDE_ORDER, NARROW_ORDER = 1e12, 1e9
# A model is divided into its parts once it has a solution, or has been searched for so long.
DIVIDING = 1.0
# Classes are listed this long for each symmetry, before Burnside's lemma takes over.
CLASSIFYING = 0.005
# It hands back to the listing after this many counts, and one more for each so many classes.
FIXED_COUNTS, CLASSES_A_COUNT = 40, 200
# An attempt gets a share of the listing's time, but this at least. The next comes once the listing
# has run this many times as long. So both engines cost little more than the better would alone.
SHORTEST_ATTEMPT, AGAIN = 0.3, 4
# But the second comes at once if the listing must take this many times as long as the first had.
AT_ONCE = 2
# A plan's guess can be many powers of ten too high, but past this no sweep has finished.
MOST_STATES = 1e20
# About the least that listing takes: for each solution, and for each of its variables.*
LISTING_EACH, LISTING_VARIABLE = 1e-5, 1e-7
# A listing that would take longer is no way out for a sweep that is too large.
HOPELESS = 3600
# A listing's pace means little at first. After this share of the budget, it is dropped if at that
# pace it needs this many times the time that is left to confirm a count.
JUDGED_AFTER, PLAINLY_TOO_SLOW = 0.3, 6
# No more solutions, nor values, than this are kept. The sweep keeps all that it lists, and so takes
# over no larger listing. Backtracking splits one.
MOST_KEPT_SOLUTIONS, MOST_KEPT_VALUES = 1_000_000, 300_000_000
# Listing takes the sweep this many times as long as counting, since it also goes back.*
RANKING = 1.5

# Branching has an optimum to itself this long, or so many times as long as the facts took to draw.*
HEAD_START, ROOTS = 0.006, 3
# On one core it cannot go on beside the search, so it gets longer: in turns, which runs can repeat.
TURNS = 30
# Past this share of facts that hold only case by case, a linear programme's bound says little.*
MOST_CASES = 0.1
# Past this range of a sum, SAT refutes a linear model too slowly to be tried while others may.*
SMALL_SUMS = 256
# On two cores CP-SAT can use both, so the routes get so many seconds and then a share of the time.*
AT_FIRST, BESIDE = 1.0, 0.25
# SAT starts again from each better solution, so it waits until one has stood for so many seconds,
# and for this share of the time.*
SETTLED, SETTLED_SHARE = 0.025, 0.3
# Once branching has had so many seconds, SAT gets this many times as long as it does.*
STALLED, SAT_SHARES = 0.02, 3
# Once a search has claimed an optimum, two routes run, and one more each time this passes. On one
# core, each has this share of the budget to itself instead.*
JOINING, ALONE = 0.04, 0.3
# With agreement in hand, a proof has this long after the claim, or this share of the search's time.
GRACE, GRACE_SHARE = 0.02, 0.25
# CP-SAT joins RC2 once the call has taken this long.
CORES_ALONE = 0.08
# Rounds of forced bounds. The first few do all that a linear programme would not do itself.
ROUNDS_BEFORE_BRANCHING, ROUNDS_BEFORE_ENCODING = 3, 200
# What SAT takes to load a literal, and the least time that a proof in hand gets for its check.*
LOADING_LITERAL, LEAST_CHECKING = 3e-7, 0.5

# A session's solver has a question to itself this long, and then the other engines have as long.
LIVE_ALONE = 2.0

# Confirming may take this many times as long as the search did, but at least this long.
BUDGET_FACTOR, LEAST_BUDGET = 3, 1.0
# A recount gets so many times as long as the search, and so many seconds more.
RECOUNT_FACTOR, RECOUNT_SECONDS = 10, 5.0
# Where agreement is still open, the proof may use this share of the budget.
PROOF_SHARE = 0.75

# A cube is split after this long, so that cores get work and checkpoints advance. The parts of one
# that gave nothing get this many times as long, or a hard refutation would be split for ever.
PATIENCE, FRUITLESS = 3.0, 2.0
# With cores to spare, the whole search is split this long after its first solution.*
EARLY = 0.05
# A cube is split once it has this many solutions, which keeps blocking clauses few. An engine that
# is not incremental slows down sooner, and the first cube is cut short so that the cores get work:
# those get a fraction.*
MOST_SOLUTIONS, FRACTION = 1200, 4
# Solutions are dense where they took fewer conflicts each than this.*
DENSE = 100
# A job that is over this soon has no pool, which takes about as long to start in either way.*
FORKING, SPAWNING = 0.2, 0.25


def listing_seconds(count: float, variables: int) -> float:
    return min(count, 1e300) * (LISTING_EACH + LISTING_VARIABLE * variables)


def budget_for(seconds: float) -> float:
    return max(BUDGET_FACTOR * seconds, LEAST_BUDGET)


def most_fixed_counts(classes: int) -> int:
    return FIXED_COUNTS + classes // CLASSES_A_COUNT


def recount_budget(seconds: float) -> float:
    return RECOUNT_FACTOR * seconds + RECOUNT_SECONDS


def most_literals(seconds: float) -> float:
    """So that SAT has as long to solve a formula as it takes to load it."""
    return seconds / (2 * LOADING_LITERAL)
