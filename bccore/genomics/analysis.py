"""The whole gene test, cross-fitted: five feature sets judged on the same folds."""

from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from bccore.arrays import Floats, Ints
from bccore.compute.progress import Progress, Steps, stage
from bccore.errors import BccoreError
from bccore.evaluation.metrics import Metrics
from bccore.evaluation.paired import Paired, holm
from bccore.evaluation.statistic import Statistic
from bccore.genomics.expression import adjusted_r_squared, agreement, r_squared
from bccore.genomics.stages import FEATURE_SETS, Plan, Stages, derive, learn_stages, panel_schema
from bccore.genomics.table import GeneTable
from bccore.models.training import EncodedData
from bccore.preparation.schema import Schema
from bccore.validation.comparison import Comparison
from bccore.validation.crossfit import Fitter, cross_fit, plan_folds
from bccore.validation.plan import FoldPlan

HEADLINE = "stacking"  # the paper's classifier, fixed beforehand so that no winner is picked
LEAST_R2 = 0.10  # below this, the likeliest state is hardly more probable than the others
FUNNEL_CELLS = 190_000_000  # of the funnels that run at once; each makes its own scaled copies


@dataclass(frozen=True, eq=False)
class Gene:
    """How well one gene is predicted, in the patients where it was measured."""

    name: str
    measured: Floats
    predicted: Floats  # held out, in the first repeat
    r2: Statistic
    adjusted_r2: float | None
    agreement: Statistic
    states: Ints  # patients by measured state (rows) and predicted state (columns)
    can_be_told: bool

    def __repr__(self) -> str:
        return f"<Gene {self.name}: r2={self.r2!r}>"

    @property
    def chance(self) -> float:
        """The agreement of giving everyone the commonest state."""
        return float(self.states.sum(axis=1).max() / self.states.sum())


@dataclass(frozen=True, eq=False)
class GeneTest:
    table: GeneTable
    plan: Plan
    clinical: EncodedData
    final: Stages  # learned from all rows, for new patients
    by_fold: tuple[Stages, ...]
    comparisons: Mapping[str, Comparison]  # by feature set

    def __repr__(self) -> str:
        data = self.table.clinical
        return f"<GeneTest of {len(self.final.panel)} genes on {data.name}: {len(data):,} rows>"

    @property
    def design(self) -> FoldPlan:
        return self.comparisons["clinical"].design

    @cached_property
    def genes(self) -> tuple[Gene, ...]:
        return tuple(self._judge(gene) for gene in self.final.panel)

    def metrics(self, feature_set: str, model: str = HEADLINE) -> Metrics:
        return self.comparisons[feature_set].results[model].metrics()

    @cached_property
    def differences(self) -> dict[str, tuple[Paired, float | None]]:
        """Each feature set minus the clinical record, with its p-value adjusted by Holm."""
        names = [name for name in FEATURE_SETS if name != "clinical"]
        pairs = [Paired(self.metrics(name), self.metrics("clinical")) for name in names]
        adjusted = holm([pair.p for pair in pairs])
        return dict(zip(names, zip(pairs, adjusted, strict=True), strict=True))

    @cached_property
    def shared_genes(self) -> float:
        """How many genes two folds' panels have in common, on average."""
        counts = np.bincount(np.concatenate([stages.panel for stages in self.by_fold]))
        folds = len(self.by_fold)
        return float(counts @ (counts - 1) / (folds * (folds - 1)))

    @cached_property
    def nested_r2(self) -> float:
        """The mean R² of each fold's own panel in its held-out rows, which did not choose it."""
        errors = []
        for fold, stages in zip(self.design.folds, self.by_fold, strict=True):
            rows = fold.outer.scored
            measured = self.table.expression[np.ix_(stages.panel, rows)].T
            predicted = stages.features("predicted", self.clinical.x[rows])
            variance = np.nanvar(self.table.expression[stages.panel].astype(float), axis=1)
            errors.append(((measured - predicted) ** 2 / variance).ravel())
        return float(1 - np.nanmean(np.concatenate(errors)))

    def _judge(self, gene: int) -> Gene:
        values, x = self.table.expression[gene].astype(float), self.clinical.x
        by_fold = []
        for fold, stages in zip(self.design.folds, self.by_fold, strict=True):
            model, rows = stages.models[gene], fold.outer.scored
            z = stages.preparation.apply(x[rows])
            state = model.likeliest_of(stages.state_chances(gene, x[rows]))
            by_fold.append((model.predict(z), state, model.state_of(values[rows])))
        known, groups = ~np.isnan(values), self.clinical.observed.groups
        predicted, said, actual = (
            self.design.gather(list(each), self.design.scored)[:, known]
            for each in zip(*by_fold, strict=True)
        )
        groups = None if groups is None else groups[known]
        r2, final = r_squared(values[known], predicted, groups), self.final.models[gene]
        return Gene(
            self.table.genes[gene],
            values[known],
            predicted[0],
            r2,
            adjusted_r_squared(final, self.final.preparation.apply(x), values),
            agreement(actual, said, groups),
            np.bincount((3 * actual[0] + said[0] + 4).astype(int), minlength=9).reshape(3, 3),
            bool(final.coefficients.any())
            and (r2.estimate or 0) >= LEAST_R2
            and (r2.lower or 0) > 0,
        )


def run_gene_test(table: GeneTable, plan: Plan, fitter: Fitter | None = None) -> Steps[GeneTest]:
    """Yields after every fit. To cancel, stop iterating."""
    fitter, data = fitter or Fitter(), table.clinical
    table.positions(plan.panel)
    clinical = EncodedData.of(data)
    folds = plan_folds(data, plan.recipe.resolved(data))
    splits = [split for fold in folds for split in (fold.outer, *fold.inner)]
    trains = {split.train.tobytes(): split.train for split in splits}
    outer = [fold.outer.train.tobytes() for fold in folds]

    doing = "Predicting the genes" if plan.panel else "Choosing and predicting the genes"
    first_share = 0.15 if plan.panel else 0.8 if len(table.genes) > 5_000 else 0.35
    yield Progress(0, doing)
    learn = partial(learn_stages, table, clinical, plan)
    workers = fitter.at_most(max(1, FUNNEL_CELLS // table.expression.size))
    [final] = workers.run([partial(learn, np.arange(len(data)))])
    tasks = [
        partial(learn, rows, final.panel if k in outer else None) for k, rows in trains.items()
    ]
    stages: dict[bytes, Stages] = {}
    with closing(workers.run(tasks)) as learned:
        for key in trains:
            yield Progress(first_share * (len(stages) + 1) / (len(trains) + 1), doing)
            stages[key] = next(learned)

    comparisons = {}
    shares = np.linspace(first_share, 1, len(FEATURE_SETS) + 1).tolist()
    for done, (name, title) in enumerate(FEATURE_SETS.items()):
        encoded = _feature_set(name, table, plan, clinical, stages)
        fits = cross_fit(data, plan.recipe, fitter, encoded)
        doing = f"Classifying: {title.lower()}"
        comparisons[name] = yield from stage(fits, shares[done], shares[done + 1], doing)
        if why := comparisons[name].failures.get(HEADLINE):
            raise BccoreError(f"No classifier could be stacked on the {title.lower()}.", why)
    by_fold = tuple(stages[key] for key in outer)
    yield Progress(1, "Done", GeneTest(table, plan, clinical, final, by_fold, comparisons))


def _feature_set(
    name: str, table: GeneTable, plan: Plan, clinical: EncodedData, stages: dict[bytes, Stages]
) -> EncodedData:
    if name == "clinical":
        return clinical
    schema = panel_schema(len(next(iter(stages.values())).panel))
    if name == "combined":
        record = clinical.schema
        schema = Schema(record.columns + schema.columns, record.levels + schema.levels)
    key = f"{table.fingerprint} {plan} {name}"
    derived = partial(derive, name, clinical.x, stages)
    return EncodedData(key, schema, clinical.x, clinical.observed, derived)
