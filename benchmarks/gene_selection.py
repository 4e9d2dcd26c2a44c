"""The gene test on a generated table of the paper's size: what it finds, its time and its memory.

python -m benchmarks.gene_selection speed     selection, against scikit-learn's RFE on a slice
python -m benchmarks.gene_selection planted   the whole analysis, with five planted genes
python -m benchmarks.gene_selection null      the whole analysis, with nothing planted
"""

import sys
import time

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from bccore.cohorts.loading import load_dataset
from bccore.compute.progress import finish
from bccore.data.observed import Observed
from bccore.evaluation.wording import show
from bccore.genomics.analysis import run_gene_test
from bccore.genomics.funnel import Imputer, run_funnel
from bccore.genomics.loading import load_genes
from bccore.genomics.stages import FEATURE_SETS, Plan
from bccore.preparation.selection import RFE_COST

PATIENTS, GENES, SLICE = 1_980, 24_368, 500
EFFECT = 0.5  # standard deviations between the patients who died and the others


def generate(
    patients: int, genes: int, effect: float, seed: int = 0
) -> tuple[pd.DataFrame, list[str]]:
    """Independent normal genes, of which five are shifted by `effect` in the quarter who died.

    The clinical columns are noise, except that size is shifted alike.
    """
    rng = np.random.default_rng(seed)
    died = rng.random(patients) < 0.25
    expression = rng.standard_normal((genes, patients))
    planted = rng.choice(genes, 5, replace=False)
    expression[planted] += effect * died
    names = [f"GENE{number}" for number in range(1, genes + 1)]
    clinical = {
        "sample_id": [f"S-{number:04}" for number in range(patients)],
        "age": rng.normal(61, 11, patients).round(),
        "size": (30 + 6 * (rng.standard_normal(patients) + effect * died)).round(),
        "grade": rng.integers(1, 4, patients),
        "status": np.where(died, "Dead", "Alive"),
    }
    frame = pd.DataFrame(expression.T, columns=names, copy=False)
    return pd.concat([pd.DataFrame(clinical), frame], axis=1), [names[at] for at in planted]


def speed() -> None:
    from sklearn.feature_selection import RFE
    from sklearn.preprocessing import minmax_scale
    from sklearn.svm import LinearSVC

    frame, _ = generate(PATIENTS, GENES, EFFECT)
    died = (frame["status"] == "Dead").to_numpy()
    expression = np.array(frame.filter(like="GENE").to_numpy(np.float32).T, order="C")

    def funnel_seconds(genes: int) -> float:
        started = time.process_time()
        run_funnel(Imputer(expression[:genes], np.arange(PATIENTS)), Observed(died), Plan().sizes)
        return time.process_time() - started

    svm = LinearSVC(C=RFE_COST, dual=False, tol=1e-2, class_weight="balanced")
    scaled = minmax_scale(expression[:SLICE].T.astype(float))
    started = time.process_time()
    RFE(svm, n_features_to_select=Plan().sizes[0], step=1).fit(scaled - scaled.mean(axis=0), died)
    reference, ours = time.process_time() - started, funnel_seconds(SLICE)
    print(f"CPU seconds on a slice of {PATIENTS:,} x {SLICE:,}, with the same SVM:")
    print(f"  scikit-learn's RFE, one gene a round  {reference:.1f}")
    print(f"  the whole funnel                      {ours:.2f} ({reference / ours:.0f}x as fast)")
    print(f"The funnel on all {GENES:,} genes: {funnel_seconds(GENES):.1f}")


def analysis(effect: float) -> None:
    import resource

    frame, planted = generate(PATIENTS, GENES, effect)
    started, clock = time.process_time(), time.monotonic()
    data = load_dataset(frame)
    del frame
    test = finish(run_gene_test(load_genes(data), Plan()))
    print(f"{PATIENTS:,} x {len(test.table.genes):,}, effect {effect:g} standard deviations")
    found = [
        len(set(test.table.names(stages.funnel.by_information)) & set(planted))
        for stages in (test.final, *test.by_fold)
        if stages.funnel
    ]
    print(f"Planted genes among the 18: {found[0]} on all rows, and {found[1:]} in the folds")
    print(f"In the panel of 5: {len({gene.name for gene in test.genes} & set(planted))}")
    for name, title in FEATURE_SETS.items():
        print(f"  {title:34} AUC {show(test.metrics(name)['auc'], 'auc')}")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    peak /= 2**30 if sys.platform == "darwin" else 2**20
    seconds = f"{time.process_time() - started:.0f} CPU s, {time.monotonic() - clock:.0f} s in all"
    print(f"{seconds}; peak memory {peak:.2f} GiB, generating and reading included")


if __name__ == "__main__":
    runs = {"speed": speed, "planted": lambda: analysis(EFFECT), "null": lambda: analysis(0)}
    if len(sys.argv) != 2 or sys.argv[1] not in runs:
        sys.exit(__doc__)
    with threadpool_limits(1):
        runs[sys.argv[1]]()
