"""The shift detector: what it learns from the training samples, and how it judges new ones by that."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
from scipy import sparse

from phenotax.data.matrices import Matrix, by_blocks, count_taxa, dense
from phenotax.data.privacy import MIN_CARRIERS, MIN_SUBJECTS, blur_rare, has_carriers
from phenotax.data.table import Table
from phenotax.model.shift import tables
from phenotax.model.shift.repairs import Repairs
from phenotax.model.shift.samples import (
    HARMLESS_DEPTH,
    Limits,
    Measures,
    Usual,
    fourth_roots,
    measure_held_out,
    upper_limit,
)
from phenotax.model.shift.tables import MIN_EFFECTIVE_SIZE, Means
from phenotax.model.shift.verdict import Fault, Verdict
from phenotax.notices.notice import Notice

FOLDS = 5
# More samples than these would cost time, and hardly move a mean or a limit.
MAX_SAMPLES, MAX_PAIRED, MAX_CELLS = 1000, 200, 2_000_000
# A flagged table is refused if it shows under this share of the taxa that as many training samples do.
MIN_SHOWN = 0.25


@dataclass(frozen=True, eq=False)
class AbundanceDetector:
    """Summaries of the training samples, none of which describes one sample.

    Attributes:
        samples: How many there were.
        usual: What they hold.
        limits: How far one sample may differ from that.
        means: How far a table's mean may differ, in each of `Usual.views`. Empty if that is unknown.
        depths: The range of a table's mean `smallest`, and the deviation of one sample's.
        strangeness: How much the fingerprints (`Usual.marks`) of two different people differ.
        repairs: What may be corrected. None for a model that must score every sample as it comes.
    """

    samples: int
    usual: Usual
    limits: Limits
    means: tuple[Means, ...]
    depths: tuple[float, float, float]
    strangeness: float
    repairs: Repairs | None

    @classmethod
    def learn(
        cls,
        abundances: Matrix,
        classes: np.ndarray | None = None,
        subjects: np.ndarray | None = None,
        studies: np.ndarray | None = None,
        placed: np.ndarray | None = None,
        taxa: np.ndarray | None = None,
    ) -> "AbundanceDetector":
        """Learn from samples like those that are to be scored.

        Args:
            abundances: (samples, features) relative abundance.
            classes: A code for each sample's class. A table may hold the classes in any mix.
            subjects: A code for each sample's subject, whose samples are held out together.
            studies: A code for each sample's study. A new study may differ as much as these do.
            placed: Each sample's share of reads that were not set aside for having no taxon.
            taxa: Each sample's number of taxa, if it had more than `abundances` holds.
        """
        total, width = abundances.shape
        subjects = np.arange(total) if subjects is None else subjects
        taxa = count_taxa(abundances) if taxa is None else taxa
        abundances = dense(abundances) * has_carriers(abundances > 0, subjects, MIN_CARRIERS)
        blurred = blur_rare(abundances, subjects)
        usual = Usual.of(fourth_roots(blurred))
        rows = some_of(np.arange(total), np.clip(MAX_CELLS // width, MAX_PAIRED, MAX_SAMPLES))
        abundances, n = abundances[rows], len(rows)
        subjects = numbered(subjects[rows])
        studies = np.zeros(n, int) if studies is None else numbered(studies[rows])
        classes = np.zeros(n, int) if classes is None else large_classes(classes[rows], subjects)
        held_out = measure_held_out(
            abundances, blurred[rows], (studies if studies.any() else subjects) % FOLDS
        )
        views, paired = usual.views(abundances), some_of(np.arange(n), MAX_PAIRED)
        # A new table may hold any mix of unrecorded batches too. Halving along the widest axis finds the largest.
        groups = classes if studies.any() else large_classes(2 * classes + tables.halves(views[0]), subjects)
        means = tuple(
            Means.learn(view, groups, subjects, paired).across(view, groups, subjects, studies).rounded()
            for view in views
        )
        placed = np.ones(n) if placed is None else placed[rows]
        return cls(
            samples=total,
            usual=usual,
            limits=Limits.learn(held_out, classes, placed, taxa[rows]),
            means=means,
            depths=_depths(held_out.smallest, classes),
            strangeness=tables.strangeness(
                usual.marks(abundances[paired]), classes[paired], subjects[paired]
            ),
            repairs=Repairs.learn(abundances, held_out.smallest),
        )

    def repaired(self, table: Table, onto: sparse.csr_array) -> tuple[Matrix, Matrix, list[Notice]]:
        """A table's shares of its own features and of the model's, after any repairs, and notes on those.

        `onto` is the (table's features, model's features) matrix of matches.
        """
        own = table.relative_abundances()
        abundances = own @ onto
        if self.repairs is None:
            return own, abundances, []
        crowded = by_blocks(self.usual.surplus, abundances) > self.limits.max_surplus
        absent = abundances.shape[1] - count_taxa(abundances)
        notes = self.repairs.apply(own, crowded, absent)
        return own, own @ onto if notes else abundances, notes

    def judge(
        self,
        abundances: Matrix,
        measures: Measures | None = None,
        placed: np.ndarray | None = None,
        unknown: np.ndarray | None = None,
        species: np.ndarray | float = 0.0,
    ) -> Verdict:
        """Judge each sample and the whole table. `measures` saves measuring them again.

        `unknown` is each sample's share of taxa that the model doesn't know, if the table writes names in another way
        than the training one did. Either sign alone can be harmless. Together they show another database, even in one
        sample, where a shift in the mean profile takes about twenty.
        """
        measures, limits = measures or self.usual.measure(dense(abundances)), self.limits
        placed = np.ones(abundances.shape[0]) if placed is None else placed
        poor = limits.poor(measures)
        signs = {
            Fault.SET_ASIDE: placed < limits.min_placed,
            Fault.SPECIES: np.broadcast_to(species, poor.shape) > limits.max_species,
            Fault.SHALLOW: measures.smallest > limits.max_smallest,
            Fault.SURPLUS: measures.surplus > limits.max_surplus,
            Fault.TAXA: (measures.coverage < limits.min_coverage)
            | (measures.similarity < limits.min_similarity),
            Fault.ABUNDANCES: measures.distance > limits.max_distance,
        }
        faults, sound = {}, ~poor
        for fault, has in signs.items():
            faults[fault], sound = has & sound, sound & ~has
        # A few odd samples are flagged by themselves, and must not cast doubt on the rest.
        mostly_odd = sound.sum() < (~poor).sum() / 2
        rows = np.flatnonzero(~poor if mostly_odd else sound)
        shift, effective_size = (
            self._judge_table(abundances, rows, measures.smallest[rows]) if len(rows) else (None, 1.0)
        )
        found = [shift] if shift else []
        if mostly_odd:
            found.append(max(faults, key=lambda fault: faults[fault].sum()))
        if unknown is not None and len(rows) and np.median(unknown[~poor]) > limits.max_unknown:
            found.append(Fault.DATABASE)
        shift = min(found, key=lambda fault: fault.value, default=None)
        return Verdict(measures.coverage * placed, poor, faults, shift, effective_size)

    def judge_community(self, measures: Measures, placed: np.ndarray) -> Verdict:
        """Ask only whether samples hold the same kind of community, since any other laboratory's differ in the rest."""
        # Other body sites lie below a third of the limit, and the stools of the very ill above it.
        poor = measures.similarity < self.limits.min_similarity / 3
        odd = (measures.similarity < self.limits.min_similarity) | (
            measures.coverage < self.limits.min_called
        )
        shift = Fault.COMMUNITY if odd[measures.taxa > 0].sum() > (measures.taxa > 0).sum() / 2 else None
        return Verdict(measures.coverage * placed, poor, {Fault.COMMUNITY: odd & ~poor}, shift, len(poor))

    def _judge_table(
        self, abundances: Matrix, rows: np.ndarray, smallest: np.ndarray
    ) -> tuple[Fault | None, float]:
        """The fault of these rows as a table, if they have one, and how many independent samples they are worth."""
        some = dense(abundances[some_of(rows, MAX_PAIRED)])
        views = self.usual.views(some)
        effective_size = tables.estimate_effective_size(self.usual.marks(some), views[0], self.strangeness)
        # The mean of very few people strays further than a bell curve allows for.
        cautious = max(effective_size - 1, 0.5)
        deepest, shallowest, deviation = self.depths
        margin = NormalDist().inv_cdf(1 - tables.EACH_TEST / 2) * deviation / cautious**0.5
        if smallest.mean() > shallowest + margin:
            return Fault.SHALLOW, effective_size
        if smallest.mean() < deepest - margin:
            return Fault.DEEP, effective_size
        for fault, means, view in zip((Fault.TAXA, Fault.ABUNDANCES), self.means, views, strict=False):
            if means.is_shifted(view, cautious):
                return fault, effective_size
        return None, effective_size

    def resembles_training(self, abundances: Matrix) -> bool:
        """Whether a table's mean is closer to the training samples' than that of other samples could be by chance.

        Each sample that they share pulls the two means together.
        """
        n = abundances.shape[0]
        if n < 2 * MIN_EFFECTIVE_SIZE or not self.samples:
            return False
        view = self.usual.views(dense(abundances[some_of(np.arange(n), MAX_PAIRED)]))[1]
        rows = np.arange(len(view))
        own = Means.learn(view, np.zeros_like(rows), rows, rows)
        gap = (self.usual.known((abundances**0.25).mean(axis=0)) - self.usual.centre) / self.usual.spread
        by_chance = own.variance * (1 / n + 1 / self.samples)
        return bool(gap @ gap < by_chance * tables.chi_squared(tables.EACH_TEST, own.degrees_of_freedom))

    def lacks_taxa(self, verdict: Verdict, shown: int) -> bool:
        """Whether a flagged table shows so few features between its samples that it must have been cut down."""
        expected = (1 - (1 - self.usual.prevalence) ** verdict.effective_size).sum()
        return bool(
            verdict.shift and len(verdict.poor) >= 2 * MIN_EFFECTIVE_SIZE and shown < MIN_SHOWN * expected
        )


def some_of(rows: np.ndarray, maximum: int) -> np.ndarray:
    """All the rows or, of too many, a fixed random choice. Every k-th could miss a class."""
    return rows if len(rows) <= maximum else np.sort(np.random.default_rng(0).permutation(rows)[:maximum])


def numbered(codes: np.ndarray) -> np.ndarray:
    """The same groups, numbered from zero with no gaps."""
    return np.unique(codes, return_inverse=True)[1]


def large_classes(classes: np.ndarray, subjects: np.ndarray) -> np.ndarray:
    """The classes numbered from zero, with the smallest pooled until every one has enough subjects."""
    classes = numbered(classes)
    while classes.any():
        sizes = np.array([len(np.unique(subjects[classes == code])) for code in range(classes.max() + 1)])
        smallest, next_smallest = np.argsort(sizes, kind="stable")[:2]
        if sizes[smallest] >= MIN_SUBJECTS:
            break
        classes = numbered(np.where(classes == smallest, next_smallest, classes))
    return classes


def _depths(smallest: np.ndarray, classes: np.ndarray) -> tuple[float, float, float]:
    """A table is as deep as the training one if its typical sample lies among the middle 80% of a class."""
    middle, room = round(float(np.median(smallest)), 1), float(np.log(HARMLESS_DEPTH))
    deepest = min(-upper_limit(-smallest, classes, 0.1), middle - room)
    return deepest, max(upper_limit(smallest, classes, 0.1), middle + room), float(smallest.std())
