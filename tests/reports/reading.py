"""A report read back from its HTML, and an awkward table to write one about."""

import base64
import json
from html.parser import HTMLParser

import numpy as np

from tests.tables import patients

HOSTILE = "</script><img src=x onerror=alert(1)> $a$ **b**"
MARKERS = ("ZQID", "zqnote", "Zqrare", "zqcell", "zqfile", "zqfoot", "987654", "987,654", "9.877e")


class Report(HTMLParser):
    """`tables` and `figures` are by caption, without the number; `text` is all that is visible."""

    def __init__(self, html):
        super().__init__()
        self.text, self.tags, self.tables, self.figures = "", [], {}, {}
        self._caption, self._inside = "", None
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        if tag != "span":
            self._inside = tag
        if tag == "tr":
            self._row = []
        elif tag in ("td", "th"):
            self._row.append("")
        elif figure := dict(attributes).get("data-figure"):
            self.figures[self._caption] = json.loads(figure, object_hook=_array)

    def handle_endtag(self, tag):
        if tag == "tr" and self._row != self.tables.setdefault(self._caption, [None])[0]:
            rows = self.tables[self._caption]
            rows[:] = [*filter(None, rows), self._row]
        if tag != "span":
            self._inside = None
            self.text += " "

    def handle_data(self, data):
        if self._inside == "figcaption":
            numbered = data.startswith(("Table ", "Figure "))
            self._caption = data.split(". ", 1)[-1] if numbered else data
            self._caption = self._caption.removesuffix(" (continued)")
        elif self._inside in ("td", "th"):
            self._row[-1] += data
        if self._inside not in ("script", "style"):
            self.text += data

    def records(self, caption):
        header, *rows = self.tables[caption]
        return [dict(zip(header, row, strict=True)) for row in rows]

    @property
    def everything(self):
        return self.text + json.dumps(self.figures)


def _array(item):
    """Plotly writes arrays in base64, where no search for a number would find it."""
    if "bdata" not in item:
        return item
    return np.frombuffer(base64.b64decode(item["bdata"]), item["dtype"]).tolist()


def awkward_csv(rows=240):
    """Markers in an identifier, notes, a rare category, numbers, a bad cell and a footer."""
    frame = patients(rows).drop(columns="months").rename(columns={"marker": HOSTILE})
    frame.insert(0, "patient_id", [f"ZQID{number:04}" for number in range(rows)])
    frame["notes"] = [f"seen by zqnote on visit {number}" for number in range(rows)]
    frame["a_name_that_goes_on_and_on_without_any_space_at_all_" * 2] = np.arange(rows) % 3
    frame["transfusions"] = np.where(np.arange(rows) % 8, 0, np.arange(rows))
    frame.loc[3:4, "stage"] = "Zqrare"
    frame.loc[7, [HOSTILE, "transfusions", "smoker", "age"]] = 987654
    frame["nodes"] = frame["nodes"].astype(object)
    frame.loc[9, "nodes"] = "zqcell"
    frame.loc[11, "outcome"] = None
    return (frame.to_csv(index=False) + "Total checked by zqfoot\n").encode()
