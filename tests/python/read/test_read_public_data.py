import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import pdist, squareform

from cofacet._read import ReadOptions, read
from cofacet._select import select_columns


def numbers(table):
    return np.column_stack([column.values for column in select_columns(table) if column.is_numeric])


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("penguins.csv", {}),
        ("penguins_raw.csv", {}),
        ("winequality-red.csv", {"sep": ";"}),
        ("AirQualityUCI.csv", {"sep": ";", "decimal": ",", "usecols": range(15), "nrows": 9357}),
    ],
)
def test_csv_files_agree_with_pandas(data, name, settings):
    frame = pd.read_csv(data / "tables" / name, **settings)
    table = read(data / "tables" / name)
    assert [column.name for column in table.columns] == list(frame)
    assert_allclose(numbers(table), frame.select_dtypes("number"), rtol=1e-12)


@pytest.mark.parametrize(
    ("name", "sheet", "shape"),
    [
        ("ENB2012_data.xlsx", None, (768, 10)),
        ("readxl_datasets.xlsx", None, (32, 11)),
        ("readxl_datasets.xlsx", "quakes", (1000, 5)),
        ("covertype_15120.npz", None, (15120, 54)),
        ("gvhd.npz", "control", (6809, 4)),
        ("pbmc_700.npz", None, (700, 50)),
    ],
)
def test_sheets_and_arrays(data, name, sheet, shape):
    assert numbers(read(data / "tables" / name, ReadOptions(sheet=sheet))).shape == shape


def test_point_clouds_agree_with_numpy(data):
    paths = sorted((data / "clouds").glob("*.txt"))
    assert paths
    for path in paths:
        assert_array_equal(numbers(read(path)), np.loadtxt(path))


@pytest.mark.parametrize(
    "name", ["celegans_distmat.npz", "fractal_r_distmat.npy", "senate104_distmat.txt"]
)
def test_distance_matrices_are_pointed_out(data, name):
    assert "--as distances" in read(data / "clouds" / name).notes[-1]


def test_ripsers_triangles(data):
    clouds = data / "clouds"
    assert_array_equal(
        squareform(read(clouds / "projective_plane.lower_distance_matrix").values),
        read(clouds / "projective_plane.csv", ReadOptions(kind="distances")).values,
    )
    assert_allclose(
        read(clouds / "sphere_3_192.lower_distance_matrix").values,
        pdist(np.loadtxt(clouds / "sphere_3_192.txt")),
        rtol=1e-5,
    )
    rp2 = read(clouds / "rp2_600_lower.npy", ReadOptions(kind="lower-distance"))
    assert_array_equal(
        squareform(rp2.values)[np.tril_indices(600, -1)], np.load(clouds / "rp2_600_lower.npy")
    )
