"""The Python package gives the command's results, in the caller's types."""

import functools
import inspect
import os
import pickle
import signal
import subprocess
import sys
import threading
from pathlib import Path

import geopandas
import numpy as np
import pandas
import pytest
import pythalweg
import rioxarray
from helpers import (
    BUILD,
    NORTH,
    ROOT,
    WEST,
    compute_raster,
    create_rough_hills,
    create_valley,
    get_cell_centre,
    read_features,
    read_raster,
    run_thalweg,
    write_raster,
)

pytestmark = pytest.mark.filterwarnings("ignore:snapping moved")
ENVIRONMENT = os.environ | {"PYTHONPATH": str(BUILD / "python")}


@pytest.fixture
def heights():
    return np.float32(create_rough_hills(60, 70))


def test_every_product_is_a_documented_function_with_its_options(catalogue):
    stubs = (BUILD / "python/pythalweg/products.pyi").read_text()
    for product in catalogue["products"]:
        function = getattr(pythalweg, product["name"].replace("-", "_"))
        parameters = inspect.signature(function).parameters
        assert f"def {function.__name__}(" in stubs
        assert product["title"] in function.__doc__
        for option in product["options"]:
            parameter = parameters[option["name"].replace("-", "_")]
            assert (parameter.default is parameter.empty) == (
                option["required"] and not option["alternative"]
            )


def test_path_gives_the_cells_and_georeference_of_the_command(heights):
    dem = write_raster("dem.tif", heights, cell=2)
    area = pythalweg.area(Path(dem))
    np.testing.assert_array_equal(area, compute_raster("area", dem))
    assert (area.transform, area.unit) == ((WEST, 2, 0, NORTH, 0, -2), "m2")
    assert "UTM zone 33N" in pickle.loads(pickle.dumps(area)).crs
    assert area[1:].transform is None
    assert type(area + 1) is np.ndarray
    assert np.isscalar(area.max())
    np.testing.assert_array_equal(pythalweg.area(pythalweg.filled(dem)).transform, area.transform)
    assert pythalweg.area(dem, output="written.tif") == Path("written.tif")
    np.testing.assert_array_equal(read_raster("written.tif"), area)


@pytest.mark.parametrize("dtype", ["i1", "u2", ">i4", "i8", "f2", ">f4", "f8", "longdouble"])
def test_dtype_and_strides_do_not_change_the_result(dtype):
    values = np.round(create_valley(21) * 10)
    expected = pythalweg.area(values, cell_size=2)
    assert type(expected) is np.ndarray
    assert expected.max() == pytest.approx(21 * 21 * 4, rel=0.03)
    typed = values.astype(dtype)
    records = np.zeros(values.shape, [("flag", "u1"), ("height", dtype)])
    records["height"] = typed
    for layout in (np.asfortranarray(typed), typed[::-1].copy()[::-1], records["height"], typed[None]):
        np.testing.assert_array_equal(pythalweg.area(layout, cell_size=2), expected)


def test_masked_cells_are_nodata_in_and_out():
    values = np.int16(create_valley(21) * 10)
    values[:3] = -999
    channels = pythalweg.channels(np.ma.masked_equal(values, -999), cell_size=1, channel_area=20)
    assert channels.mask[:3].all()
    assert not channels.mask[3:].any()
    assert channels.max() > 0
    np.testing.assert_array_equal(
        channels.data, pythalweg.channels(values, cell_size=1, nodata=-999, channel_area=20)
    )


@pytest.mark.parametrize("masked", [False, True])
def test_data_array_keeps_its_coordinates_crs_and_nodata(heights, masked):
    dem = write_raster("dem.tif", np.nan_to_num(heights, nan=-9999), cell=2, nodata=-9999)
    source = rioxarray.open_rasterio(dem, masked=masked)
    expected = compute_raster("specific-area", dem)
    for variant in (source, source[0].transpose(), source.sortby("y")):
        result = pythalweg.specific_area(variant)
        assert result.rio.crs == source.rio.crs
        assert np.isnan(result.rio.nodata)
        assert result.dims == variant.dims[-2:]
        assert (result.y == variant.y).all()
        north_up = result.transpose("y", "x").sortby("y", ascending=False)
        np.testing.assert_allclose(north_up, expected, rtol=1e-5)
    horizon = pythalweg.horizon(source, azimuths=4)
    assert horizon.dims == ("band", "y", "x")
    assert len(horizon) == 4


def test_data_array_uses_its_current_spacing_scale_and_unit():
    source = rioxarray.open_rasterio(write_raster("dem.tif", np.int16(create_valley(41) * 10)))
    coarse = pythalweg.area(source[:, ::2, ::2])
    assert coarse.rio.resolution() == (2, -2)
    assert coarse.max() == pytest.approx(21 * 21 * 4, rel=0.03)
    plain = pythalweg.hand(source, channel_area=50)
    scaled = pythalweg.hand(source.assign_attrs(scale_factor=0.5, units="ft"), channel_area=50)
    np.testing.assert_allclose(scaled[30], plain[30] * 0.5 * 0.3048, rtol=1e-4)
    with pytest.raises(pythalweg.OptionError, match="unevenly spaced x"):
        pythalweg.area(source.isel(x=[0, 1, 2, 20]))


def test_features_equal_those_of_the_command(heights):
    dem = write_raster("dem.tif", heights)
    run_thalweg("network", dem, "network.gpkg", "--channel-area=50")
    expected = read_features("network.gpkg", "reaches")
    reaches = pythalweg.network(dem, channel_area=50)["reaches"]
    assert isinstance(reaches, geopandas.GeoDataFrame)
    assert reaches.crs.to_epsg() == 32633
    assert list(reaches["area_m2"]) == [reach["area_m2"] for reach in expected]
    assert list(reaches.length) == pytest.approx([reach["geometry"].Length() for reach in expected])


def test_points_may_be_coordinates_or_a_geodataframe_in_any_crs():
    job = pythalweg.Job(write_raster("dem.tif", create_valley(41)))
    positions = [get_cell_centre(20, 35), get_cell_centre(20, 15)]
    expected = job.compute("watersheds", points=positions, vector=True)
    geometry = geopandas.points_from_xy(*np.transpose(positions))
    gauges = geopandas.GeoDataFrame({"name": ["007", "Mühle"], "fid": ["a", "a"]}, geometry=geometry)
    for points in (gauges, gauges.set_crs(32633).to_crs(4326)):
        actual = job.compute("watersheds", points=points, vector=True)
        assert list(actual["area_m2"]) == list(expected["area_m2"])
        assert list(actual["name"]) == ["007", "Mühle"]
    assert job.compute("watersheds", points=positions)[[5, 30], 18].tolist() == [2, 1]


def test_options_take_arrays_and_tables():
    valley = create_valley(21)
    weighted = pythalweg.area(valley, cell_size=1, weights=np.full(valley.shape, 3))
    np.testing.assert_allclose(weighted, 3 * pythalweg.area(valley, cell_size=1), rtol=1e-6)
    job = pythalweg.Job(valley, cell_size=1, duration=60)
    job.compute("water-depth", rain=pandas.DataFrame({"time (s)": [0, 60], "rain (mm/h)": [60, 60]}))
    assert job.report["water"]["rain_m3"] == pytest.approx(0.001 * 21 * 21, rel=1e-3)


def test_job_recomputes_only_what_an_option_changes(heights):
    job = pythalweg.Job(heights, cell_size=2, channel_area=400)
    expected = [pythalweg.channels(heights, cell_size=2, channel_area=area) for area in (400, 100)]
    heights[:] = 0
    np.testing.assert_array_equal(job.compute("channels"), expected[0])
    assert "drainage" in job.report["seconds"]
    np.testing.assert_array_equal(job.compute("channels", channel_area=100), expected[1])
    assert "channel heads" in job.report["seconds"]
    assert "drainage" not in job.report["seconds"]
    np.testing.assert_array_equal(job.compute("channels"), expected[0])
    assert Path("results/hand.tif") in job.map("results", ["hand"])
    with pytest.raises(pythalweg.OptionError, match="z_unit cannot change"):
        job.compute("area", z_unit="ft")


@pytest.mark.parametrize(
    ("arguments", "keyword", "text"),
    [
        ({}, "cell_size", "give cell_size or transform"),
        ({"cell_size": -1}, "cell_size", "positive"),
        ({"cell_size": 1, "channel_area": -1}, "channel_area", "channel_area takes a number above 0"),
        ({"cell_size": 1, "chanel_area": 1}, "chanel_area", "did you mean channel_area"),
        ({"cell_size": 1, "channel_area": 9, "sensitivity": 2}, "heads", "channel_area and sensitivity"),
    ],
)
def test_errors_name_keywords(arguments, keyword, text):
    with pytest.raises(pythalweg.OptionError, match=text) as raised:
        pythalweg.Job(create_valley(21), **arguments).compute("channels")
    assert pickle.loads(pickle.dumps(raised.value)).option == keyword
    assert "--" not in str(raised.value)


def test_missing_file_is_an_error_and_a_notice_is_a_warning():
    with pytest.raises(pythalweg.Error, match=r"absent\.tif"):
        pythalweg.area("absent.tif")
    with pytest.warns(pythalweg.Notice, match="ignored segment_length") as warnings:
        pythalweg.channels(create_valley(21), cell_size=1, segment_length=5)
    assert warnings[0].filename == __file__


def test_other_threads_run_and_ctrl_c_stops_a_long_job(request):
    # The other thread now runs only while this one has released the GIL.
    request.addfinalizer(functools.partial(sys.setswitchinterval, sys.getswitchinterval()))
    sys.setswitchinterval(1000)
    # A shell starts background jobs with SIGINT ignored.
    previous_handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(functools.partial(signal.signal, signal.SIGINT, previous_handler))
    started = threading.Event()

    def interrupt_when_started():
        started.wait()
        os.kill(os.getpid(), signal.SIGINT)

    thread = threading.Thread(target=interrupt_when_started)
    thread.start()
    job = pythalweg.Job(create_valley(201), cell_size=1, progress=lambda *_: started.set())
    with pytest.raises(KeyboardInterrupt):
        job.write("water-depth", "depth.tif", rain=50, duration=5000)
    thread.join()
    assert list(Path().iterdir()) == []
    assert job.compute("area").max() == pytest.approx(201 * 201, rel=0.03)


def test_progress_is_shown_on_request(capsys):
    pythalweg.area(create_valley(21), cell_size=1)
    assert capsys.readouterr().err == ""
    pythalweg.area(create_valley(21), cell_size=1, progress=True)
    assert "%" in capsys.readouterr().err


def test_arrays_need_only_numpy():
    script = """
import sys, numpy, pythalweg
assert pythalweg.area(numpy.arange(12).reshape(3, 4), cell_size=1).shape == (3, 4)
assert not {"pandas", "xarray", "osgeo"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], env=ENVIRONMENT, check=True)


def test_forked_workers_can_use_an_inherited_job():
    write_raster("dem.tif", np.float32(create_rough_hills(300, 300)))
    script = """
import multiprocessing, pythalweg
job = pythalweg.Job("dem.tif", keep_stages=False)
def compute_area(_):
    return job.compute("area").tobytes()
expected = compute_area(0)
with multiprocessing.get_context("fork").Pool(2) as pool:
    assert pool.map_async(compute_area, range(6), 1).get(timeout=120) == [expected] * 6
"""
    subprocess.run([sys.executable, "-c", script], env=ENVIRONMENT, check=True)


def test_documented_example_draws_its_figure(sample_dem):
    script = ROOT / "docs/examples/long_profile.py"
    subprocess.run([sys.executable, script, sample_dem, "figure.png"], env=ENVIRONMENT, check=True)
    assert read_raster("figure.png").std() > 20


def test_documented_example_lists_culverts():
    row, column = np.indices((200, 101))
    dem = write_raster("dem.tif", np.float32(100 - 0.04 * row + 0.5 * abs(column - 50)))
    Path("road.csv").write_text(
        f'WKT,name\n"LINESTRING({WEST} {NORTH - 150},{WEST + 101} {NORTH - 150})",A1\n'
    )
    script = ROOT / "docs/examples/culverts.py"
    subprocess.run([sys.executable, script, dem, "road.csv", "table.csv"], env=ENVIRONMENT, check=True)
    (culvert,) = pandas.read_csv("table.csv").itertuples()
    assert culvert.area_m2 == pytest.approx(101 * 150, rel=0.03)
    assert culvert.peak_flow_m3_s == pytest.approx(0.4 * 40 * 12**0.6 / 3.6e6 * culvert.area_m2, abs=0.01)


def test_zonal_takes_an_array_or_several_paths():
    row, column = np.indices((40, 21))
    dem = write_raster("dem.tif", np.float32(10 - 0.04 * row + 0.5 * abs(column - 10)))
    job = pythalweg.Job(dem, points=[(WEST + 10.5, NORTH - 30.5)])
    from_array = job.compute("watersheds", zonal=np.float32(row), vector=True)
    from_paths = job.compute("watersheds", zonal=[dem, write_raster("row.tif", np.float32(row))], vector=True)
    assert from_array["zonal_array_mean"][0] == from_paths["row_mean"][0]
    assert from_paths["dem_mean"][0] == from_paths["mean_elevation_m"][0]
