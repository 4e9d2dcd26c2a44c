"""Follow-up in awkward tables, against days that were counted on a calendar."""

import itertools

import numpy as np
import pandas as pd
import pytest

from bccore.cohorts.loading import inspect_table, load_table
from bccore.data.roles import Roles
from bccore.errors import BccoreError


def days_in(source, *times, outcome="status", event="dead"):
    table = load_table(source.encode() if isinstance(source, str) else source)
    roles = Roles(outcome, (event,), time=times, horizon=1, time_unit="days")
    return inspect_table(table, roles).observed.time.tolist()


def test_single_patients():
    table = """status,diagnosed,died,seen
dead,2020-01-01,2020-03-01,2020-02-01
dead,2020-01-01,2020-02-01,2020-03-01
dead,2020-01-01,,2020-01-11
dead,2020-01-01 15:00,2020-01-01 09:00,
alive,2020-01-01,,2020-01-01
alive,2020-01-01,,2021-01-01
alive,1 Feb 2019,,28/02/2019
alive,43831,,2020-01-31
"""
    assert days_in(table, "diagnosed", "died", "seen") == [60, 31, 10, 0, 0, 366, 27, 30]


@pytest.mark.parametrize("ends", list(itertools.permutations(["relapsed", "died", "closed"])))
def test_a_registry_that_closes_on_one_day(ends):
    table = """relapse,diagnosed,relapsed,died,closed
yes,2020-01-01,2020-01-21,2020-02-01,2020-12-31
yes,2020-01-01,2020-01-31,,2020-12-31
no,2020-01-01,,2020-03-01,2020-12-31
no,2020-01-01,,,2020-12-31
no,2020-12-01,,,2020-12-31
"""
    found = days_in(table, "diagnosed", *ends, outcome="relapse", event="yes")
    assert found == [20, 30, 60, 365, 30]


@pytest.mark.parametrize("times", list(itertools.permutations(["rfs", "os"])))
def test_of_two_full_columns_the_earlier_is_the_events(times):
    table = "relapse,rfs,os\nyes,10,50\nyes,60,90\nyes,5,5\nyes,7,9\nyes,8,9\nyes,,70\n"
    table += "no,60,60\nno,60,80\nno,20,20\n"
    assert days_in(table, *times, outcome="relapse", event="yes") == [
        *(10, 60, 5, 7, 8, 70),
        *(60, 60, 20),
    ]


@pytest.mark.parametrize("blank", ["1900-01-01", "9999-12-31", ""])
def test_a_placeholder_is_no_date_of_death(blank):
    table = "status,diagnosed,died,seen\n" + "dead,2020-01-01,2020-01-06,2020-01-02\n" * 3
    table += f"alive,2020-01-01,{blank},2020-01-08\n" * 2 + "alive,2020-01-01,,2020-01-09\n" * 3
    assert days_in(table, "diagnosed", "died", "seen") == [5, 5, 5, 7, 7, 8, 8, 8]


def test_a_placeholder_is_no_follow_up():
    table = "status,diagnosed,seen\ndead,1900-01-01,2020-01-06\nalive,2020-01-01,9999-12-31\n"
    table += "alive,2020-01-01,2020-01-08\n"
    assert days_in(table, "diagnosed", "seen") == [7]
    table = "status,months\ndead,9999\nalive,9999\ndead,99\nalive,60\ndead,4\n"
    assert days_in(table, "months") == [99, 60, 4]


def test_a_death_is_not_put_at_the_relapse():
    table = "status,diagnosed,relapsed,died,seen\ndead,2020-01-01,2020-02-01,2020-03-01,\n"
    table += "alive,2020-01-01,,,2020-04-01\n"
    with pytest.raises(BccoreError, match="'relapsed' is the time of a recurrence"):
        days_in(table, "diagnosed", "relapsed", "died", "seen")


def test_other_columns_show_that_the_month_is_first():
    table = "status,diagnosed,died,seen\ndead,1/20/2020,3/1/2020,\nalive,1/2/2020,,1/30/2020\n"
    assert days_in(table, "diagnosed", "died", "seen") == [41, 28]


def test_both_orders_in_one_column_are_a_warning():
    table = load_table(b"a,seen\nx,20/01/2020\nx,21/01/2020\ny,01/22/2020\ny,03/04/2020\n")
    (finding,) = (each for each in table.findings if each.code == "ambiguous-dates")
    assert finding.severity == "warning" and '1 cell ("03/04/2020")' in finding.message


@pytest.mark.parametrize("typed", ["%d/%m/%Y", "%m/%d/%Y"])
def test_dates_that_a_spreadsheet_half_converted_are_restored(typed):
    """Set for the other order, it swaps the dates that it can, and leaves the rest as text."""
    true = pd.date_range("2015-01-01", periods=60, freq="11D")
    cells = [d.strftime(typed) if d.day > 12 else d.replace(month=d.day, day=d.month) for d in true]
    table = load_table(pd.DataFrame({"seen": cells, "size": np.arange(60) * 2}))
    assert table.frame["seen"].tolist() == true.tolist()
    assert [each.code for each in table.findings] == ["ambiguous-dates"]

    cells = [d.strftime(typed) if d.day > 25 else d for d in true]
    table = load_table(pd.DataFrame({"seen": cells, "size": np.arange(60) * 2}))
    assert table.frame["seen"].tolist() == true.tolist()


def test_only_a_birth_is_put_in_the_last_century():
    frame = load_table(b"Ergebnisdatum,Geburtsdatum\n15.02.19,15.02.19\n15.02.20,15.02.45\n").frame
    assert [frame[name][0].year for name in frame] == [2019, 1919]
