import json
import shlex

import pytest

import bccore
from bccore.cli.main import main


def run(line, capsys, status=0):
    with pytest.raises(SystemExit, match=str(status)):
        main(shlex.split(line))
    printed = capsys.readouterr()
    return printed.err if status else printed.out


@pytest.mark.parametrize(
    ("line", "keywords", "shown"),
    [
        ("regress --reference grade=2", {"reference": {"grade": 2}}, "3 against 2"),
        ("added-value --add pgr --threshold 0.3", {"add": "pgr", "threshold": 0.3}, "at 30%"),
        ("markers --where 'age > 50'", {"where": "age > 50"}, "fmol/l"),
        ("survival --by nodes --cut 4,10", {"by": "nodes", "cut": [4, 10]}, "4 to under 10"),
    ],
)
def test_a_command_prints_what_its_verb_returns(line, keywords, shown, capsys):
    result = getattr(bccore, line.split()[0].replace("-", "_"))("gbsg", **keywords)
    printed = json.loads(run(f"{line} gbsg --json", capsys))
    assert printed.items() >= json.loads(json.dumps(result.to_json())).items()
    assert shown in run(f"{line} gbsg", capsys)


@pytest.mark.parametrize(
    ("line", "refusal"),
    [
        ("regress gbsg --column rfstime", "cannot be analysed"),
        ("regress rotterdam --adjust recur --outcome death", "cannot be analysed"),
        ("regress gbsg --reference size=huge", "no value 'huge'"),
        ("regress gbsg --reference age=50", "too many values"),
        ("regress gbsg --step age=0", "above 0"),
        ("regress gbsg --step size=2", "no step"),
        ("regress gbsg --column age --step nodes=2", "no column 'nodes'"),
        ("regress gbsg --imputations 1", "between 2 and"),
        ("added-value gbsg --add age --base age", "at least one other"),
        ("added-value gbsg --add age --threshold 20", "give 0.2"),
        ("markers gbsg --threshold 0.3", "not a risk"),
        ("survival wdbc --by radius_mean", "need a follow-up time"),
        ("survival gbsg", "one of the two"),
        ("survival gbsg --by status", "is the outcome"),
        ("survival gbsg --by size --cut 3", "cannot be cut"),
        ("survival gbsg --by age --cut 200", "this makes 1"),
        ("survival gbsg --model cox --cut 20", "between 0 and 100%"),
    ],
)
def test_bad_input_is_named(line, refusal, capsys):
    assert refusal in run(line, capsys, status=2)
