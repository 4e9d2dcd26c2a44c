"""One patient: each gene's likely state, and the risk, from the clinical record alone."""

from dataclasses import dataclass, replace

import numpy as np

from bccore.arrays import Floats
from bccore.genomics.analysis import HEADLINE, Gene, GeneTest
from bccore.genomics.expression import STATES
from bccore.models.model import Model
from bccore.patients.scoring import Scored, Values, one_patient, score_patients
from bccore.validation.crossfit import Fitter
from bccore.validation.final import train_model

CANNOT_BE_TOLD = "cannot be told from the clinical record"


@dataclass(frozen=True, eq=False)
class Call:
    """What is said of one gene in one patient."""

    gene: Gene
    probabilities: Floats | None  # of each of STATES; None where the gene cannot be told

    @property
    def text(self) -> str:
        if self.probabilities is None:
            return CANNOT_BE_TOLD
        chance = min(float(self.probabilities.max()), 0.99)
        state = STATES[int(self.probabilities.argmax()) - 1].lower()
        doubt = "uncertain; the likeliest state is " if chance < 0.5 else ""
        return f"{doubt}{state} (probability {chance:.0%})"


@dataclass(frozen=True, eq=False)
class Reading:
    """A patient whose values are refused has no calls and no risk, and `scored` says why."""

    scored: Scored  # by the model of the clinical record itself
    calls: tuple[Call, ...] = ()
    risk_from_genes: float | None = None  # by way of the predicted genes, if any can be told


@dataclass(frozen=True, eq=False)
class GeneReader:
    """The gene test fitted on all rows."""

    test: GeneTest
    clinical: Model
    from_genes: Model | None

    def read(self, values: Values) -> Reading:
        scored = score_patients(self.clinical, one_patient(self.clinical.schema, values))
        if scored.refused[0]:
            return Reading(scored)
        stages = self.test.final
        calls = tuple(
            Call(gene, stages.state_chances(at, scored.x)[0] if gene.can_be_told else None)
            for at, gene in zip(stages.panel, self.test.genes, strict=True)
        )
        if self.from_genes is None:
            return Reading(scored, calls)
        pipeline, models = self.from_genes.pipeline, [stages.models[at] for at in stages.panel]

        def risk(z: Floats) -> Floats:
            return pipeline.risk(np.column_stack([model.predict(z) for model in models]))

        return Reading(scored, calls, float(stages.averaged(risk, scored.x)[0]))


def train_reader(test: GeneTest, fitter: Fitter | None = None) -> GeneReader:
    clinical = train_model(test.comparisons["clinical"], HEADLINE, fitter)
    if not any(gene.can_be_told for gene in test.genes):
        return GeneReader(test, clinical, None)
    data = test.final.predicted_dataset(test.table.clinical, test.clinical.x)
    comparison = replace(test.comparisons["predicted"], data=data)
    return GeneReader(test, clinical, train_model(comparison, HEADLINE, fitter))
