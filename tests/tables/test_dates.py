import datetime as dt
import sqlite3

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import c45
import lasso
from skel.tables import DataError, encode, encode_as
from skel.tables.dates import date_text, days_of, moments_of

DAYS = [dt.date(2024, 1, 31), None, dt.date(1969, 12, 31)]


@pytest.mark.parametrize(
    "table",
    [
        pd.DataFrame({"d": DAYS}),
        pd.DataFrame({"d": pd.to_datetime(DAYS).as_unit("ns")}),
        pd.DataFrame({"d": pd.to_datetime(DAYS, utc=True).tz_convert("Asia/Tokyo")}),
        pd.DataFrame({"d": pd.to_datetime(DAYS).to_period("D")}),
        pd.DataFrame({"d": pd.Series(DAYS, dtype="date32[pyarrow]")}),
        pl.DataFrame({"d": DAYS}),
        pa.table({"d": DAYS}),
    ],
)
def test_dates_of_any_type_are_days_since_1970(table):
    encoded = encode(table)
    assert encoded.schema[0].content == "date"
    np.testing.assert_array_equal(encoded.columns[0], [19_753, np.nan, -1])


def test_a_duration_is_a_number_of_days():
    encoded = encode(pd.DataFrame({"d": pd.to_timedelta(["36h", None])}))
    assert encoded.schema[0].content == "numeric"
    np.testing.assert_array_equal(encoded.columns[0], [1.5, np.nan])


def test_dates_and_numbers_do_not_stand_for_each_other():
    dated, plain = pd.DataFrame({"d": DAYS}), pd.DataFrame({"d": [20240131]})
    schema = encode(dated).schema
    assert encode_as(pd.DataFrame({"d": ["2024-01-31"]}), schema).columns[0] == [19_753]
    assert np.isnan(encode_as(pd.DataFrame({"d": [np.nan]}), schema).columns[0]).all()
    for wrong in (plain, pd.DataFrame({"d": ["01/02/2024"]})):
        with pytest.raises(DataError, match="'d' should hold dates"):
            encode_as(wrong, schema)
    with pytest.raises(DataError, match=r"'d' should hold numbers.*2024-01-31"):
        encode_as(dated, encode(plain).schema)


@pytest.mark.parametrize(("unit", "most"), [("D", 10**5), ("s", 10**11), ("us", 2 * 10**15)])
def test_a_written_date_is_the_date(unit, most):
    moments = np.random.default_rng(0).integers(-most // 4, most, 200).astype(f"M8[{unit}]")
    days = days_of(moments)
    assert [np.datetime64(date_text(each)) for each in days] == list(moments)
    np.testing.assert_array_equal(days_of(moments_of(days)), days)


@pytest.mark.parametrize(
    ("step", "shown"), [("D", "2024-01-04"), ("h", "2024-01-01 03:00:00"), ("250ms", ":00.750")]
)
def test_a_tree_shows_dates_and_its_sql_compares_them(tmp_path, step, shown):
    X = pd.DataFrame({"when": pd.date_range("2024-01-01", periods=8, freq=step)})
    y = ["old"] * 4 + ["new"] * 4
    c45.C45Classifier().fit(X, y).save(tmp_path / "m.json")
    model = c45.load(tmp_path / "m.json")
    assert f"{shown}:" in model.to_text().replace(" :", ":")
    assert model.to_dict()["threshold"].endswith(shown)
    assert model.predict(X).tolist() == y
    assert [row[0] for row in duckdb.sql(model.to_sql("X")).fetchall()] == y
    for written in (X, X.astype(str), X.map(pd.Timestamp.isoformat)):
        database = sqlite3.connect(":memory:")
        written.to_sql("data", database)
        assert [row[0] for row in database.execute(model.to_sql())] == y
        database.close()


def test_a_coefficient_is_per_day():
    X = pd.DataFrame({"when": pd.date_range("2024-01-01", periods=8, freq="12h")})
    model = lasso.Lasso(1e-9).fit(X, np.arange(8.0))
    np.testing.assert_allclose(model.coef_, [2], rtol=1e-6)
    np.testing.assert_allclose(model.predict(X), np.arange(8), atol=1e-4)
