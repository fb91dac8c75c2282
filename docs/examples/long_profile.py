"""Draws a DEM's channel network, and the long profiles and the chi plot of its largest basin.

Usage: python long_profile.py DEM FIGURE.png
"""

import sys

import matplotlib.pyplot as plt
import pythalweg
import rioxarray

dem_path, figure_path = sys.argv[1:]
dem = rioxarray.open_rasterio(dem_path, masked=True)

job = pythalweg.Job(dem, concavity="auto")
hand = job.compute("hand")
reaches = job.compute("network")["reaches"]
layers = job.compute("profiles")
# Basins and their stems are numbered from 1, in descending order of area.
points = layers["profiles"].query("basin == 1")
knickpoints = points.dropna(subset="knickpoint_height_m")
concavity = layers["profile_basins"]["reference_concavity"].iloc[0]

figure, (map_axes, profile_axes, chi_axes) = plt.subplots(1, 3, figsize=(16, 5), layout="constrained")
hand.plot.imshow(ax=map_axes, cmap="YlOrBr", robust=True)
reaches.plot(ax=map_axes, color="steelblue", linewidth=0.5 * reaches["strahler"])
points.query("stem == 1").plot(ax=map_axes, color="navy", markersize=2, zorder=3)
map_axes.set(title="Height above drainage", xlabel="", ylabel="", xticks=[], yticks=[])

for axes, field in ((profile_axes, "distance_m"), (chi_axes, "chi_m")):
    for number, stem in points.groupby("stem"):
        axes.plot(stem[field], stem["elevation_m"], color="navy" if number == 1 else "steelblue")
    axes.plot(knickpoints[field], knickpoints["elevation_m"], "o", color="firebrick")
profile_axes.set(title="Long profiles", xlabel="Distance from the outlet (m)", ylabel="Elevation (m)")
chi_axes.set(title=f"Chi plot at concavity {concavity}", xlabel="Chi (m)")
figure.savefig(figure_path, dpi=100)
