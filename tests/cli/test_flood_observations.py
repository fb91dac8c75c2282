"""Storms against observed floods, with each benchmark's own roughness."""

from pathlib import Path

import numpy as np
from helpers import compute_raster, read_features, read_raster, run_thalweg
from osgeo import gdal

#: A wall around any of these DEMs.
ENCLOSURE = 'WKT,type\n"POLYGON ((-5000 -5000,20000 -5000,20000 20000,-5000 20000,-5000 -5000))",wall\n'


def read_table(path):
    return np.genfromtxt(path, delimiter=",", names=True)


def measure_distances(dem, x, y):
    """Returns the distance from (x, y) to the centre of each cell."""
    dataset = gdal.Open(str(dem))
    west, width, _, north, _, height = dataset.GetGeoTransform()
    row, column = np.indices((dataset.RasterYSize, dataset.RasterXSize)) + 0.5
    return np.hypot(west + column * width - x, north + row * height - y)


def test_merewether_levels_match_the_flood_marks(shared, record_property):
    site = shared / "truth" / "merewether"
    options = ["--inflow", site / "inflow_disc.csv", "--manning", site / "manning.tif", "--duration", 1000]
    depths = compute_raster("water-depth", site / "dem.tif", *options, "--outflow", site / "outflow.gpkg")
    is_wet = depths > 0.01
    levels = (read_raster(site / "dem.tif") + depths)[is_wet]
    errors = []
    for mark in read_table(site / "observed.csv"):
        distances = measure_distances(site / "dem.tif", mark["x"], mark["y"])[is_wet]
        errors.append(levels[distances <= max(1.5, distances.min())].mean() - mark["Observed"])
    record_property("mean_error", float(np.abs(errors).mean()))
    assert np.abs(errors).mean() <= 0.13


def test_monai_crests_match_the_wave_tank(shared, record_property):
    site = shared / "truth" / "monai"
    Path("tank.csv").write_text(ENCLOSURE + '"LINESTRING (0 0,0 3.4)",level\n')
    Path("gauges.csv").write_text("x,y\n4.521,1.196\n4.521,1.696\n4.521,2.196\n")
    options = ["--boundary", "tank.csv", "--boundary-level", site / "incident.csv", "--gauges", "gauges.csv"]
    options += ["--crs", "local", "--manning", 0.01, "--duration", 22.5, "--gauge-interval", 0.05]
    run_thalweg("water-gauges", site / "dem.tif", "readings.gpkg", *options)
    readings = read_features("readings.gpkg")
    observed = read_table(site / "observed.csv")
    observed = observed[observed["time_s"] <= 22.5]
    for gauge, column in enumerate(["ch5_cm", "ch7_cm", "ch9_cm"], 1):
        level, time = max((row["level_m"], row["time_s"]) for row in readings if row["gauge"] == gauge)
        crest = observed[observed[column].argmax()]
        record_property(column, [float(100 * level / crest[column]), float(time - crest["time_s"])])
        assert abs(100 * level / crest[column] - 1) <= 0.15
        assert abs(time - crest["time_s"]) <= 0.5


def test_malpasset_flood_matches_the_police_survey_and_the_scale_model(shared, record_property):
    site = shared / "truth" / "malpasset"
    Path("walls.csv").write_text(ENCLOSURE)
    options = ["--initial-depth", site / "initial_depth.tif", "--boundary", "walls.csv", "--crs", "local"]
    options += ["--products", "water-depth,water-arrival", "--manning", 0.033, "--duration", 3600]
    run_thalweg("map", site / "dem.tif", "flood", *options)

    def sample_cells(values, table):
        return np.array(
            [values.flat[measure_distances(site / "dem.tif", *point).argmin()] for point in table[["x", "y"]]]
        )

    survey, model = read_table(site / "observed.csv"), read_table(site / "scale_model.csv")
    levels = read_raster(site / "dem.tif") + read_raster("flood/water-depth.tif")
    level_error = np.sqrt(np.mean((sample_cells(levels, survey) - survey["max_level_m"]) ** 2))
    arrival_ratios = sample_cells(read_raster("flood/water-arrival.tif"), model) / model["arrival_s"]
    record_property("level_error", float(level_error))
    record_property("arrival_ratios", arrival_ratios.round(3).tolist())
    # This guards the score in docs/water.md. GeoClaw reaches 3.09 m.
    assert level_error <= 3.8
    np.testing.assert_allclose(arrival_ratios, 1, atol=0.2)
