"""Joining a clinical table to an expression matrix, such as cBioPortal's, by sample identifier."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from bccore.arrays import Ints
from bccore.data.audit.identifiers import join_groups
from bccore.data.dataset import Dataset
from bccore.errors import BccoreError, Finding, Use
from bccore.files.cells import unique_names
from bccore.files.table import Table
from bccore.files.words import cell_text, counted
from bccore.genomics.table import GeneTable, assemble
from bccore.phrases import listing

_GENE_NUMBER = re.compile(r"entrez|gene.?id", re.IGNORECASE)
_SYMBOL = re.compile(r"symbol|hugo|gene.?name", re.IGNORECASE)
_COPY = re.compile(r"(.+) \(\d+\)")  # as `unique_names` writes it
_SPELLINGS: tuple[Callable[[str], str], ...] = (
    str,
    # R turns MB-0001 into MB.0001, and 17 into X17.
    lambda name: re.sub(r"^x(?=\d)|(?<![\w.-])0+(?=\d+$)", "", name.casefold()).replace(".", "-"),
    # A TCGA barcode is the patient's, followed by 01 for the primary tumour.
    lambda name: re.sub(r"(?<=^tcga-\w\w-\w{4})-01.*", "", name.casefold().replace(".", "-")),
)


def from_matrix(
    data: Dataset, matrix: Table, not_clinical: Collection[str] = (), subtypes: bool = False
) -> GeneTable:
    """The matrix has a row for each gene and a column for each sample, or the other way round."""
    if set(matrix.kinds.values()) == {"number"}:
        matrix = matrix.including(list(matrix.counters)[:1])  # probes numbered 1, 2, 3, …
    frame = matrix.frame
    numbers = [n for n, kind in matrix.kinds.items() if kind == "number"]
    labels = [n for n in matrix.kinds if matrix.kinds[n] != "number" or _GENE_NUMBER.search(n)]
    if not labels and (first := frame[numbers[0]]).is_unique and (first % 1 == 0).all():
        labels = numbers[:1]  # probes or samples that go by number
    numbers = [name for name in numbers if name not in labels and name not in matrix.annotations]
    if not labels or not numbers:
        raise BccoreError(
            f"{matrix.name} is not an expression matrix.",
            "It needs a column of gene names, and a column of numbers for each sample.",
        )
    labels.sort(key=lambda name: not _SYMBOL.search(name) or name in matrix.annotations)
    rows = _texts(frame[labels[0]])
    for spare in filter(_GENE_NUMBER.search, labels[1:]):
        rows = [name or other for name, other in zip(rows, _texts(frame[spare]), strict=True)]

    identifiers = [c.name for c in data.columns if c.role in ("id", "excluded") and not c.section]
    joins = [
        (_match(_texts(data.frame[name]), samples), name, samples)
        for name in identifiers[:50]
        for samples in (numbers, rows)
    ]
    joins.sort(key=lambda join: -len(np.unique(join[0][join[0] >= 0])))
    if not joins or (joins[0][0] < 0).all():
        raise BccoreError(
            f"No sample of {matrix.name} is found in {data.name}.",
            f"The matrix's samples are {listing(numbers, most=3)}. The clinical table needs a "
            "column with the same identifiers.",
            Use("patient_id"),
        )
    at, identifier, samples = joins[0]
    matched = at >= 0
    with np.errstate(over="ignore"):
        values = frame[numbers].to_numpy(np.float32)
    expression = (values if samples is numbers else values.T).take(at, axis=1)
    expression[:, ~matched] = np.nan

    used = len(np.unique(at[matched]))
    if used < matched.sum():  # rows that share a sample must share a fold
        shared = np.where(matched, at, len(samples) + np.arange(len(at)))
        codes = [np.unique(shared, return_inverse=True)[1], data.observed.groups]
        groups = join_groups([each for each in codes if each is not None])
        data = replace(data, observed=replace(data.observed, groups=groups))
    message = (
        f"Joined on '{identifier}': {counted(int(matched.sum()), 'patient')} matched. Unmatched: "
        f"{counted(int((~matched).sum()), 'patient')} without a sample, and "
        f"{counted(len(samples) - used, 'sample')} without a usable clinical row."
    )
    complete = matched.all() and used == len(samples)
    findings = [Finding("joined", "note" if complete else "warning", identifier, message)]
    if unread := [n for n in labels if n in set(_texts(data.frame[identifier]))]:
        message = f"These samples hold text, and were not read as numbers: {listing(unread)}."
        findings.append(Finding("unread-samples", "warning", None, message))
    named = [name or f"row {number}" for number, name in enumerate(rows, 1)]
    genes = unique_names(named) if samples is numbers else numbers
    findings += _name_findings(genes, not_clinical)
    table = assemble(data, not_clinical, genes, expression, subtypes, findings)
    # The join's own count says as much.
    return replace(table, findings=tuple(f for f in table.findings if f.code != "no-expression"))


def _name_findings(genes: Sequence[str], not_clinical: Collection[str]) -> Iterator[Finding]:
    names = set(genes)
    copies = {match[1]: name for name in genes if (match := _COPY.fullmatch(name))}
    if repeated := [name for name in copies if name in names]:
        message = (
            f"The matrix has {listing(repeated, most=5)} more than once. Each is kept apart: the "
            f"first goes by the plain name, and a later one by a name like '{copies[repeated[0]]}'."
        )
        yield Finding("repeated-genes", "warning", None, message)
    if not_clinical:
        message = f"Left out of the clinical record, as genes: {listing([*not_clinical], most=6)}."
        yield Finding("gene-columns", "note", None, message)


def _texts(values: pd.Series) -> list[str]:
    return ["" if pd.isna(value) else cell_text(value) for value in values.tolist()]


def _match(patients: Sequence[str], samples: Sequence[str]) -> Ints:
    """Each patient's sample, or -1. A looser spelling counts only where it leaves no doubt."""
    found = np.full(len(patients), -1, dtype=np.intp)
    for spell in _SPELLINGS:
        keys = [spell(sample) for sample in samples]
        copies, taken = Counter(keys), set(found.tolist())
        free = {key: at for at, key in enumerate(keys) if copies[key] == 1 and at not in taken}
        for row in np.flatnonzero(found < 0).tolist():
            found[row] = free.get(spell(patients[row]), -1) if patients[row] else -1
    return found
