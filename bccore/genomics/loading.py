"""From a dataset, perhaps with an expression matrix, to a `GeneTable`."""

from collections.abc import Sequence
from dataclasses import dataclass

from bccore.data.dataset import Dataset
from bccore.files.table import Table
from bccore.genomics.columns import gene_columns
from bccore.genomics.matrix import from_matrix
from bccore.genomics.table import GeneTable, from_columns


@dataclass(frozen=True)
class GeneColumns:
    """The user's corrections to the guess. FIRST:LAST stands for a run of columns."""

    added: tuple[str, ...] = ()
    removed: tuple[str, ...] = ()
    subtypes: bool = False  # count results of a gene assay as part of the clinical record


def load_genes(
    data: Dataset,
    choice: GeneColumns = GeneColumns(),
    matrix: Table | None = None,
    panel: Sequence[str] = (),
) -> GeneTable:
    """With a matrix, the table's own gene columns are only kept out of the clinical record.

    Without one, a column that the panel names is a gene, whatever the guess.
    """
    if matrix is not None:
        own = gene_columns(data, choice.added, choice.removed, matrix)
        return from_matrix(data, matrix, own, choice.subtypes)
    wanted = {name.casefold() for name in panel}
    named = [column.name for column in data.columns if column.name.casefold() in wanted]
    columns = gene_columns(data, (*choice.added, *named), choice.removed)
    return from_columns(data, columns, choice.subtypes)
