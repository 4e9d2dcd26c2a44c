"""Which of a table's columns are gene expression, and which others need a gene assay."""

import re
from collections.abc import Sequence

import numpy as np

from bccore.arrays import Bools, sample_rows
from bccore.cohorts.known import GENE_ASSAY, GENE_EXPRESSION, MUTATIONS
from bccore.data.columns import Column
from bccore.data.dataset import Dataset
from bccore.data.roles import find_column
from bccore.errors import BccoreError
from bccore.files.names import squash, words
from bccore.files.table import Table

PAPERS_PANEL = ("PIK3CA", "TP53", "GATA3", "AURKA", "PTEN")
WIDE_FROM_COLUMNS = 40  # more measurements than a clinical record has
FEWEST_VALUES = 10
NEARBY_COLUMNS = 5

_CLINICAL = re.compile(
    r"\b(?:age|size|diam\w*|\w*nodes?|lymph\w*|grade|stage|bmi|weight|height|npi|score|index|years?"
    r"|months?|days?|mm|cm|pct|percent\w*|dose|count|ratio|tumou?r|meno\w+|menarche|parity"
    r"|cellularity|clin\w*|ihc|glucose|insulin|albumin|creatinine|cholesterol|ha?emoglobin"
    r"|platelets?)\b|^(?:er|pr|her 2|ki 67|cea|ca (?:125|153|15 3|199|19 9)|ldh|wbc|rbc|hgb|hb|plt"
    r"|alt|ast|alp|nlr|hdl|ldl|tils?|sbp|dbp|ecog)$"
)
# Blood tests that are spelled like genes, as a few genes are too.
_BLOOD_TEST = re.compile(
    r"(?i:(?:hs.?)?crp|hb.?a1c|esr|psa|afp|tsh|f?t[34]|fsh|lh|e2|bun|ggt|inr|(?:nt.?pro.?)?bnp|mcv"
    r"|rdw|mpv|plr|lmr|homa(?:.?ir)?|lvef|bsa)|eGFR"
)
_ONE_WORD = re.compile(r"[\w.|/@-]+(?: \(\d+\))?")
_SAYS_GENE = re.compile(r"(?i:(?:gene|probe|expr|mrna).+|.+_(?:expr\w*|mrna|gene))")
# Symbols such as TP53, tp53 and PTEN; accessions and probes such as NM_000888 and 1007_s_at.
_SYMBOL = re.compile(
    r"[A-Z][A-Z\d-]{1,9}|[A-Za-z]{2,}\d[A-Za-z\d-]*|[Gg]_?\d+|\w*\d{4,}[\w.]*"
    rf"|(?i:pten|aurka|egfr|myc)|{_SAYS_GENE.pattern}"
)
_ASSAY = re.compile(
    r"\b(?:pam 50|claudin|int ?clust\w*|integrative|oncotype\w*|mamma ?print|prosigna|endo ?predict"
    r"|(?:3|three) ?gene|snp 6|mut|mutations?|tmb|genome|aneuploidy|msi)\b"
)
# METABRIC called these from the expression array itself. Only its ER by IHC is from pathology.
_FROM_ARRAY = ("erstatus", "prstatus", "her2status")
_INTRINSIC_SUBTYPE = re.compile(r"\b(?:basal|claudin|normal like)\b")


def panel_of(names: tuple[str, ...]) -> tuple[str, ...]:
    """The word "paper" stands for the paper's five genes."""
    return PAPERS_PANEL if [name.lower() for name in names] == ["paper"] else names


def guess_genes(data: Dataset) -> tuple[str, ...]:
    """A cohort's own list; otherwise the finely graded numbers that are named like genes."""
    if listed := [column.name for column in data.columns if column.section == GENE_EXPRESSION]:
        return tuple(listed)
    names = [
        column.name
        for column in data.predictors
        if column.kind == "number"
        and not (column.section or column.unit)
        and _ONE_WORD.fullmatch(column.name)
        and not _CLINICAL.search(text := words(column.name))
        and not _ASSAY.fullmatch(text)
    ]
    some = np.sort(data.frame.iloc[sample_rows(len(data), 200)][names].to_numpy(float), axis=0)
    graded = (np.diff(some, axis=0) > 0).sum(axis=0) >= FEWEST_VALUES
    symbols = np.array([bool(_SYMBOL.fullmatch(name)) for name in names], dtype=bool)
    blood = np.array([bool(_BLOOD_TEST.fullmatch(name)) for name in names], dtype=bool)
    likely = graded & symbols & ~blood
    if graded.sum() >= WIDE_FROM_COLUMNS:
        # In a block of genes, neither an odd name nor a barely expressed gene is clinical.
        likely = likely if likely.sum() >= graded.sum() / 2 else graded & ~blood
        before, after = _follows(likely), _follows(likely[::-1])[::-1]
        at_edge = (graded | symbols) & ~blood & (before | after) & _like(some, likely)
        likely = likely | (before & after) | at_edge
    return tuple(name for name, is_gene in zip(names, likely, strict=True) if is_gene)


def gene_columns(
    data: Dataset,
    added: Sequence[str] = (),
    removed: Sequence[str] = (),
    matrix: Table | None = None,
) -> tuple[str, ...]:
    """The guess, with the user's corrections. FIRST:LAST stands for a run of columns.

    Beside a `matrix`, a few columns are likelier to be clinical, unless it has them too.
    """
    guessed = guess_genes(data)
    if matrix is not None and len(guessed) < WIDE_FROM_COLUMNS:
        labels = (matrix.frame[name] for name, kind in matrix.kinds.items() if kind != "number")
        held = {str(name).casefold() for names in (matrix.kinds, *labels) for name in names}
        guessed = tuple(n for n in guessed if n.casefold() in held or _SAYS_GENE.fullmatch(n))
    chosen = (set(guessed) | _named(data, added)) - _named(data, removed)
    for name in chosen:
        column = data.column(name)
        if column.kind != "number" or column.role in ("outcome", "time"):
            raise BccoreError(
                f"'{name}' cannot be a gene.",
                "A gene's expression is a number, and is neither the outcome nor the follow-up.",
            )
    return tuple(column.name for column in data.columns if column.name in chosen)


def needs_assay(data: Dataset, column: Column) -> bool:
    """Subtypes, signatures and mutations, which a patient without a gene test does not have."""
    if column.section:
        return column.section in (GENE_ASSAY, MUTATIONS) or squash(column.name) in _FROM_ARRAY
    if _ASSAY.search(words(column.name)):
        return True
    labels = data.frame[column.name].cat.categories if column.kind == "category" else ()
    texts = [words(label) for label in labels]
    return any(map(_INTRINSIC_SUBTYPE.search, texts)) and any("lum" in text for text in texts)


def _named(data: Dataset, entries: Sequence[str]) -> set[str]:
    names = [column.name for column in data.columns]
    exact, found = set(names), set()
    for entry in entries:
        if entry in exact:
            found.add(entry)
        elif entry.count(":") == 1 and squash(entry) not in map(squash, names):
            first, last = sorted(names.index(find_column(end, names)) for end in entry.split(":"))
            run = data.columns[first : last + 1]
            found |= {c.name for c in run if c.kind == "number" and c.role == "predictor"}
        else:
            found.add(find_column(entry, names))
    return found


def _follows(mask: Bools) -> Bools:
    """Whether one of the few columns before each is marked."""
    return np.convolve(mask, np.append(0, np.ones(NEARBY_COLUMNS)))[: len(mask)] > 0


def _like(values: np.ndarray, genes: Bools) -> Bools:
    """Whether a column has fractions if the genes do, or whole numbers if they are counts."""
    fractional = (np.nan_to_num(values, posinf=0, neginf=0) % 1 != 0).any(axis=0)
    return fractional == (fractional[genes].mean() > 0.5)
