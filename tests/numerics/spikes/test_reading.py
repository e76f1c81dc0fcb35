import re

import numpy as np
import pytest

from numerics.errors import InputError
from numerics.spikes import Dataset, read_dataset, reading, spike_risk

LAW = Dataset.of(["1", "1.3"], [1, 3]).law


@pytest.mark.parametrize(
    "text",
    [
        "s,p\n1,0.25\n1.3,0.75\n",
        "\ufeffS ; P;\r\n1;0,25;\r\n;;\r\n−1,3;0,75;\r\n",
        'My inputs, week 2\n\nname\tp\ts\n"a\tb"\t25%\t1\nc\t75%\t13E-1',
        'sep=,\n"s", "p"\n"1","0,5"\n"1,3","1,5"\n9,0\n',
        "s,p (%)\n1,25\n1.3,50\n1.3,25\n",
        "s\n1\n1,3\n-1,3\n1,30\n",
    ],
)
def test_spreadsheet_forms_read_like_a_clean_file(tmp_path, text):
    (tmp_path / "d.csv").write_bytes(text.encode())
    assert read_dataset(tmp_path / "d.csv").law == LAW


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "empty"),
        (b"s,p\n", "no inputs"),
        (b"1\n2\n", "no header"),
        (b"s,p\n1,1\n2,-1\n", "line 3.*negative"),
        (b"s\n1\nNaN\n", "line 3.*NaN"),
        (b"s\n1\n#N/A\n", "line 3"),
        (b"s,p\n1\n", "line 2: p is missing"),
        (b"s,p\n1,3,0,5\n", "line 2 has more cells"),
        (b"s;p\n1,300;1\n", "line 2.*thousands"),
        (b"s;p\n1,5;1.200\n", "line 2.*thousands"),
        (b"s,weight\n1,2\n", "name it p"),
        (b"s,Count\n1,2\n", "name it p"),
        (b"s,rel. frequency\n1,2\n", "name it p"),
        (b"name,s,p\na,1,99\nb,1.3,1\nTotal,2.3,100\n", "line 4.*Total"),
        (b"s,S\n1,2\n", "two columns"),
        (b"s,p\n1,0\n", "every weight is zero"),
        (b"s\n0\n", "zero"),
        ("s\n1\n".encode("utf-16"), "UTF-8"),
    ],
)
def test_unusable_files_name_the_cause(tmp_path, content, message):
    (tmp_path / "d.csv").write_bytes(content)
    with pytest.raises(InputError, match=f"d.csv: .*{message}"):
        read_dataset(tmp_path / "d.csv")


@pytest.mark.parametrize(
    "array",
    [
        np.array([1, 1.3, 1.3, -1.3], dtype=np.float32),
        np.array([[1, 1], [1.3, 3]]),
        np.array([(1, 1), (3, 1.3)], dtype=[("p", int), ("s", float)]),
    ],
)
def test_arrays_read_like_the_decimals_that_they_print_as(tmp_path, array):
    np.save(tmp_path / "d.npy", array)
    assert read_dataset(tmp_path / "d.npy").law == LAW


@pytest.mark.parametrize(
    "array",
    [np.array([]), np.array([1, np.nan]), np.ones((2, 3)), np.array([1j]), np.array([{}]), np.array(1.0)],
)
def test_unusable_arrays_are_refused(tmp_path, array):
    np.save(tmp_path / "d.npy", array)
    with pytest.raises(InputError, match=r"d\.npy"):
        read_dataset(tmp_path / "d.npy")


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("s,Anzahl\n1,99\n1.3,1\n", "'Anzahl'.*name it p"),
        ("id,s,p\n7,1,99\n8,1.3,1\n", "'id'"),
        ("1.7\ns\n1\n", "Line 1"),
        ("name,s\n# 1,1.7\nb,1\n", "Line 2"),
        ("name,s,p\na,1,99\nb,1.3,1\nSumme,2.3,100\n", "Line 4.*sum"),
        ("Inputs\ncountry,s\n# a remark\nPeru,1\n", None),
    ],
)
def test_a_number_that_is_not_read_is_named(tmp_path, text, named):
    (tmp_path / "d.csv").write_text(text)
    warnings = spike_risk(tmp_path / "d.csv", eta=1, curvature=1).as_json()["warnings"]
    assert len(warnings) == bool(named)
    assert all(re.search(named, warning) for warning in warnings)


def test_a_further_field_of_an_array_is_named_or_refused(tmp_path):
    np.save(tmp_path / "d.npy", np.array([(1, 3)], dtype=[("s", float), ("label", int)]))
    assert "'label'" in read_dataset(tmp_path / "d.npy").warnings[0]
    np.save(tmp_path / "d.npy", np.array([(1, 3)], dtype=[("s", float), ("weight", int)]))
    with pytest.raises(InputError, match="name it p"):
        read_dataset(tmp_path / "d.npy")


@pytest.mark.parametrize("name", ["d.npy", "d.csv"])
def test_only_different_rows_count_towards_the_limit(tmp_path, monkeypatch, name):
    def read(values):
        np.save(tmp_path / "d.npy", values)
        np.savetxt(tmp_path / "d.csv", values, header="s", comments="", fmt="%g")
        return read_dataset(tmp_path / name)

    monkeypatch.setattr(reading, "MAX_DISTINCT", 10)
    assert read([1, 1.3, 1.3, -1.3] * 50).law == LAW
    with pytest.raises(InputError, match="different inputs"):
        read(np.arange(11))
