"""Sources whose columns are already typed: frames, Parquet, SPSS, Stata and SAS."""

import re
from dataclasses import replace
from io import BytesIO

import numpy as np
import pandas as pd
import pyarrow as pa

from bccore.files.cells import Cells, text_column
from bccore.files.limits import check_bytes, check_shape
from bccore.files.names import says_order, words
from bccore.files.words import cell_text

EXACT_INTEGERS = 2**53  # above this, two identifiers can share one float
# Stata's and SAS's date formats, by the unit counted since 1960. pyreadstat knows only some.
_DATE_FORMATS = {
    "ms": r"%-?tc",
    "s": r"(?:[be]|is)8601d[tnzx]|datetime|dateampm|mdyampm|dt|nldatm|eurdfdt",
    "D": r"%-?t?d|(?:[be]|is)8601da|(?:nl)?date|word|week|ddmm|mmdd|yym|mmyy|monyy|yyq|jul|eurdf",
}


def with_index(frame: pd.DataFrame) -> pd.DataFrame:
    """A named index, such as the patient's identifier, becomes a column."""
    named = any(name is not None and name not in frame.columns for name in frame.index.names)
    return frame.reset_index(drop=not named, allow_duplicates=True)


def read_frame(frame: pd.DataFrame) -> Cells:
    check_shape(*frame.shape)
    frame = with_index(frame)
    header = [
        " ".join(map(cell_text, name)) if isinstance(name, tuple) else cell_text(name)
        for name in frame.columns
    ]
    levels = {
        position: {cell_text(level): cell_text(level) for level in dtype.categories}
        for position, dtype in enumerate(frame.dtypes)
        if isinstance(dtype, pd.CategoricalDtype)
    }
    ordered = frozenset(position for position in levels if frame.dtypes.iloc[position].ordered)
    columns = [_column(values) for _, values in frame.items()]
    return Cells(header, columns, levels=levels, ordered=ordered)


def _column(values: pd.Series) -> pa.ChunkedArray:
    if values.dtype.kind in "iuf":
        numbers = values.to_numpy(dtype=float, na_value=np.nan)
        if values.dtype.kind == "f" or not (np.abs(numbers) >= EXACT_INTEGERS).any():
            return pa.chunked_array([pa.array(numbers, from_pandas=True)])
    if isinstance(values.dtype, pd.DatetimeTZDtype):
        values = values.dt.tz_localize(None)
    if values.dtype.kind == "M" or isinstance(values.dtype, pd.StringDtype):
        return pa.chunked_array(pa.array(values))
    if values.dtype == object:  # True and 1 would be one value to factorize
        return text_column(values.where(values.notna(), None))
    codes, uniques = pd.factorize(values)
    return text_column(uniques).take(pa.array(codes, mask=codes < 0))


def read_parquet(data: bytes) -> Cells:
    import pyarrow.parquet

    file = pyarrow.parquet.ParquetFile(pa.py_buffer(data))
    about = file.metadata
    check_shape(about.num_rows, about.num_columns)
    check_bytes(sum(about.row_group(i).total_byte_size for i in range(about.num_row_groups)))
    return read_frame(file.read().to_pandas())


def read_statistical(data: bytes, extension: str, encoding: str | None) -> Cells:
    """SPSS, Stata or SAS, with variable and value labels. Declared missing values are missing."""
    import pyreadstat

    read = getattr(pyreadstat, f"read_{extension}")
    _, about = read(BytesIO(data), metadataonly=True, encoding=encoding)
    check_shape(about.number_rows or 0, about.number_columns)
    frame, about = read(
        BytesIO(data), encoding=encoding, disable_datetime_conversion=extension != "sav"
    )
    for name, shown in about.original_variable_types.items():
        units = [unit for unit, form in _DATE_FORMATS.items() if re.match(form, shown or "", re.I)]
        if units and frame[name].dtype.kind in "iuf":
            frame[name] = pd.to_datetime(frame[name], unit=units[0], origin="1960", errors="coerce")
    labels, levels = about.column_names_to_labels, about.variable_value_labels
    return replace(
        read_frame(frame),
        labels={i: labels[name] for i, name in enumerate(frame) if labels.get(name)},
        levels={
            i: {cell_text(code): label for code, label in levels[name].items()}
            for i, name in enumerate(frame)
            if name in levels
        },
        ordered=frozenset(
            i
            for i, name in enumerate(frame)
            if name in levels and _is_ordinal(about.variable_measure.get(name), name, labels[name])
        ),
    )


def _is_ordinal(measure: str | None, name: str, label: str | None) -> bool:
    """SPSS records it. Stata does not, and labels the codes of a race just as those of a grade."""
    return measure == "ordinal" or says_order(words(f"{name} {label or ''}"))
