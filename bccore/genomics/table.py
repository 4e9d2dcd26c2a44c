"""What the gene test starts from: each patient's clinical record and gene expression."""

import difflib
import hashlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from bccore.arrays import Bools, Ints, sample_rows
from bccore.cohorts.known import GENE_ASSAY
from bccore.data.dataset import Dataset
from bccore.data.inspection import FEWEST_IN_A_CLASS
from bccore.errors import BccoreError, Finding, Use
from bccore.files.words import counted
from bccore.genomics.columns import needs_assay
from bccore.phrases import listing

Expression = NDArray[np.float32]  # a row for each gene; assays are far less precise than float32

MOST_CLINICAL_COLUMNS = 200
LEAST_MEASURED_SHARE = 0.5
UNLOGGED_ABOVE = 100  # on a log scale, or as a z-score, no expression comes near this


@dataclass(frozen=True, eq=False)
class GeneTable:
    clinical: Dataset  # its predictors are the clinical record
    genes: tuple[str, ...]
    expression: Expression  # (genes, patients); NaN where not measured
    findings: tuple[Finding, ...] = ()

    @cached_property
    def fingerprint(self) -> str:
        digest = hashlib.sha256(repr((self.clinical.fingerprint, self.genes)).encode())
        digest.update(self.expression.data)
        return digest.hexdigest()

    def has(self, names: Sequence[str]) -> bool:
        return all(name.casefold() in self._loose for name in names)

    def positions(self, names: Sequence[str]) -> Ints:
        """Where these genes are, whatever their letter case, each once."""
        found = []
        for name in names:
            if name.casefold() not in self._loose:
                close = difflib.get_close_matches(name.casefold(), self._loose, n=3)
                guesses = listing([self.genes[self._loose[each]] for each in close], "or")
                raise BccoreError(
                    f"'{name}' is not among the {counted(len(self.genes), 'usable gene')}.",
                    f"Did you mean {guesses}?" if close else f"They are {listing(self.genes)}.",
                )
            exact = name in self.genes
            found.append(self.genes.index(name) if exact else self._loose[name.casefold()])
        return np.array(list(dict.fromkeys(found)), dtype=np.intp)

    def names(self, positions: Ints) -> list[str]:
        return [self.genes[at] for at in positions]

    @cached_property
    def _loose(self) -> dict[str, int]:
        return {name.casefold(): at for at, name in enumerate(self.genes)}


def from_columns(data: Dataset, columns: Sequence[str], subtypes: bool = False) -> GeneTable:
    """From one table, in which these columns are genes."""
    if not columns:
        raise BccoreError(
            f"No column of {data.name} looks like gene expression.",
            "Say which are genes, or add an expression matrix.",
            Use("gene_columns"),
            Use("expression"),
        )
    # A cohort labels its genes with their symbols; other labels are descriptions.
    titles = (data.column(name).title for name in columns)
    genes = [t if t.casefold() == n.casefold() else n for n, t in zip(columns, titles, strict=True)]
    with np.errstate(over="ignore"):
        expression = np.array(data.frame[list(columns)].to_numpy(np.float32).T, order="C")
    return assemble(data, columns, genes, expression, subtypes)


def assemble(
    data: Dataset,
    not_clinical: Collection[str],
    genes: Sequence[str],
    expression: Expression,
    subtypes: bool,
    findings: Sequence[Finding] = (),
) -> GeneTable:
    """Takes over `expression`. Patients and genes with next to nothing measured are left out."""
    clinical, found = _clinical_record(data, set(not_clinical), subtypes)
    found = [*findings, *found]
    expression[np.isinf(expression)] = np.nan
    assayed = ~np.isnan(np.fmax.reduce(expression, axis=0))
    if not assayed.all():
        message = f"Left out {counted(int((~assayed).sum()), 'patient')} with no gene expression."
        found.append(Finding("no-expression", "warning", None, message))
        clinical, expression = _patients(clinical, assayed), expression.compress(assayed, axis=1)

    usable = np.isnan(expression).mean(axis=1) <= 1 - LEAST_MEASURED_SHARE
    usable &= np.fmax.reduce(expression, axis=1) > np.fmin.reduce(expression, axis=1)
    if not usable.any():
        raise BccoreError("No gene both varies and is measured in half of the patients or more.")
    if not usable.all():
        names = [name for name, kept in zip(genes, usable, strict=True) if not kept]
        message = (
            f"Left out {counted(len(names), 'gene')} with one value throughout, or measured in "
            f"under half of the patients: {listing(names, most=5)}."
        )
        found.append(Finding("unusable-genes", "note", None, message))
        genes = [name for name, kept in zip(genes, usable, strict=True) if kept]
        expression = expression[usable]

    some = expression[sample_rows(len(expression), 500)]
    if np.nanmin(expression) >= 0 and np.nanquantile(some, 0.99) > UNLOGGED_ABOVE:
        np.log2(np.add(expression, 1, out=expression), out=expression)
        message = "The expression looks like counts or intensities, so log2(x + 1) is analysed."
        found.append(Finding("expression-logged", "note", None, message))
    return GeneTable(clinical, tuple(genes), np.ascontiguousarray(expression), tuple(found))


def _clinical_record(
    data: Dataset, genes: set[str], subtypes: bool
) -> tuple[Dataset, list[Finding]]:
    offered = [
        column
        for column in data.columns
        if column.name not in genes
        and (
            column.role == "predictor"
            or (subtypes and column.section == GENE_ASSAY and column.kind == "category")
        )
    ]
    assayed = [column for column in offered if needs_assay(data, column)]
    record = offered if subtypes else [column for column in offered if column not in assayed]
    if not record:
        raise BccoreError(
            "There is no clinical record to predict the genes from.",
            "Add columns such as age, size and grade, or say which are not genes.",
            Use("not_genes"),
        )
    if len(record) > MOST_CLINICAL_COLUMNS:
        raise BccoreError(
            f"{len(record):,} columns would be the clinical record, and the limit is "
            f"{MOST_CLINICAL_COLUMNS}.",
            "Leave some out, or say which are genes, as in FIRST:LAST.",
            Use("gene_columns"),
        )
    findings = []
    if titles := listing([column.title for column in assayed], most=6):
        message = (
            f"The record includes what needs a gene assay ({titles}), so these results overstate "
            "what can be told without one."
            if subtypes
            else f"Left out of the clinical record, as results of a gene assay: {titles}."
        )
        findings.append(Finding("assay-columns", "warning" if subtypes else "note", None, message))
    columns = tuple(replace(column, role="predictor", reason="") for column in record)
    frame = data.frame[[column.name for column in columns]].copy()
    return replace(data, frame=frame, columns=columns, shaping=None), findings


def _patients(data: Dataset, kept: Bools) -> Dataset:
    observed = data.observed.take(kept)
    events = int(observed.labels.sum())
    if min(events, int(observed.known.sum()) - events) < FEWEST_IN_A_CLASS:
        raise BccoreError(
            f"Only {counted(int(kept.sum()), 'patient')} of {len(data):,} have gene expression, "
            f"{events:,} of them with {data.outcome.title}.",
            f"The gene test needs {FEWEST_IN_A_CLASS} or more with the event, and as many without.",
        )
    rows = None if data.source_rows is None else data.source_rows[kept]
    frame = data.frame[kept].reset_index(drop=True)
    return replace(data, frame=frame, observed=observed, source_rows=rows)
