"""Every row of a file is used or left out for a reason, and no unread cell means "no event"."""

from hypothesis import given, settings
from hypothesis import strategies as st

from bccore.cohorts.loading import build_dataset
from bccore.data.roles import Roles
from bccore.files.reading import read_table

HEADER = "age,size,status,surgery,relapse,seen"
SOUND = [
    f"{30 + i},{10 + i * 7 % 31}.5,{i % 2},13/01/2015,{f'{13 + i % 15}/6/16' * (i % 2)},20/03/2022"
    for i in range(40)
]
DATED = {"time": ("surgery", "relapse", "seen"), "horizon": 5}


def dataset(odd, **roles):
    lines = list(SOUND)
    for at, line in odd:
        lines.insert(at, line)
    return build_dataset(read_table("\n".join([HEADER, *lines]).encode()), Roles(**roles))


FAULTS = [HEADER, "Total patients,40,,,,", "50,2,5,1,13/01/2015,,20/03/2022", "50,20", SOUND[3]]
FAULTS += ["50,20,NASK,13/01/2015,,20/03/2022", "50,20,0,,,20/03/2022", "years,mm,,,,"]


@settings(max_examples=25)
@given(st.lists(st.tuples(st.sampled_from([0, 7, 99]), st.sampled_from(FAULTS)), max_size=5))
def test_rows_read_are_rows_used_and_rows_left_out(odd):
    data = dataset(odd, outcome="status", event=("1",), **DATED)
    assert len(data) >= len(SOUND)
    assert len(data) + sum(count for _, count in data.left_out) == len(SOUND) + len(odd)


@settings(max_examples=40)
@given(
    st.sampled_from(["?21/09/22", "2018", "yes?", "lost", "31/02/2019", "NI", "#REF!"]),
    st.integers(1, 3),
    st.sampled_from(
        [
            ("{},13/01/2015,,20/03/2022", {"outcome": "status", "event": ("1",)}),
            ("1,13/01/2015,{},20/03/2022", {"outcome": "relapse"}),
            ("1,13/01/2015,{},20/03/2022", {"outcome": "status", "event": ("1",), **DATED}),
            ("0,13/01/2015,,{}", {"outcome": "status", "event": ("1",), **DATED}),
        ]
    ),
)
def test_a_cell_that_cannot_be_read_is_never_no_event(cell, copies, case):
    line, roles = case
    cell = "2018?" if line.startswith("{") and cell == "2018" else cell  # else a third code
    data = dataset([(5, f"{80 + i},20,{line.format(cell)}") for i in range(copies)], **roles)
    assert (len(data), data.observed.labels.sum()) == (40, 20)
    assert [count for _, count in data.left_out] == [copies]
