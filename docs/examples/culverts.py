"""Lists the culverts that a road needs, with a peak flow by the rational method.

Usage: python culverts.py DEM ROADS TABLE.csv
On the sample data: python culverts.py sample_dem.tif sample_road.geojson table.csv
"""

import sys

import pythalweg

# Replace these with the local runoff coefficient and the design storm's intensity-duration curve.
RUNOFF_COEFFICIENT = 0.4
INTENSITY_MM_H_AT_ONE_HOUR, INTENSITY_EXPONENT = 40, -0.6

dem_path, roads_path, table_path = sys.argv[1:]
culverts = pythalweg.watersheds(dem_path, crossings=roads_path, vector=True)

hours = culverts["concentration_time_min"].clip(lower=5) / 60
intensity_m_s = INTENSITY_MM_H_AT_ONE_HOUR * hours**INTENSITY_EXPONENT / 3.6e6
culverts["peak_flow_m3_s"] = RUNOFF_COEFFICIENT * intensity_m_s * culverts["area_m2"]

columns = ["watershed", "outlet_x", "outlet_y", "area_m2", "concentration_time_min", "peak_flow_m3_s"]
culverts[columns].round(2).to_csv(table_path, index=False)
