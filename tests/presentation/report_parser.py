"""Parses report.html, and reads values from its charts through their tick labels, as a reader would."""

import re
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import numpy as np


def parse_number(text):
    return float(text.replace(",", "").replace("−", "-"))


def parse_vertices(path):
    return np.array(re.findall(r"([\d.]+) ([\d.]+)", path.get("d")), dtype=float)


class Chart:
    def __init__(self, svg):
        self.svg = svg
        self.titles = [text.text for text in svg.findall(".//text[@class='title']")]
        self.legend = ["".join(text.itertext()) for text in svg.findall("g[@class='legend']/text")]

    def convert_to_values(self, positions, axis):
        """Interpolates between the labels of `axis`, "x" or "y", which may be linear or logarithmic."""
        labels = self.svg.findall(f"text[@class='tick-{axis}']")
        baseline_offset = 4 if axis == "y" else 0
        ticks = np.array([float(label.get(axis)) - baseline_offset for label in labels])
        values = np.array(
            [
                10 ** parse_number(label[0].text) if len(label) else parse_number(label.text)
                for label in labels
            ]
        )
        fit = np.polyfit(ticks, values, 1)
        if len(values) > 2 and np.allclose(np.polyval(fit, ticks), values, atol=0.002 * np.ptp(values)):
            return np.polyval(fit, positions)
        return 10 ** np.polyval(np.polyfit(ticks, np.log10(values), 1), positions)

    def convert_to_points(self, vertices):
        return np.column_stack([self.convert_to_values(vertices[:, i], axis) for i, axis in enumerate("xy")])

    def get_marks(self, tag, css_class):
        return [mark for mark in self.svg.findall(tag) if css_class in mark.get("class").split()]

    def read_paths(self, css_class):
        """Returns the vertices of each path of `css_class`, in the units of the axes."""
        return [self.convert_to_points(parse_vertices(path)) for path in self.get_marks("path", css_class)]

    def read_circles(self, css_class):
        centres = [(circle.get("cx"), circle.get("cy")) for circle in self.get_marks("circle", css_class)]
        return self.convert_to_points(np.array(centres, dtype=float))


class ReportPage(HTMLParser):
    def __init__(self, output_directory):
        super().__init__()
        self.source = (Path(output_directory) / "report.html").read_text(encoding="utf-8")
        self.elements, self.text = [], ""
        self.feed(self.source)

    def handle_starttag(self, tag, attributes):
        self.elements.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data

    def get_attribute_values(self, tag, attribute):
        return [attributes.get(attribute) for name, attributes in self.elements if name == tag]

    def get_headings(self):
        return re.findall("<h2>(.*?)</h2>", self.source)

    def get_chart(self, name):
        svg = re.search(f'<svg[^>]*"{re.escape(name)}".*?</svg>', self.source, re.DOTALL)[0]
        return Chart(ElementTree.fromstring(svg))

    def get_path_vertices(self, css_class, chart_name):
        """Returns the SVG coordinates of each path of `css_class` in a chart."""
        return [parse_vertices(path) for path in self.get_chart(chart_name).get_marks("path", css_class)]

    def read_table(self, column_title):
        """Returns the rows of the table that has a column `column_title`, as dicts by title."""
        tables = re.findall("<table>.*?</table>", self.source, re.DOTALL)
        table = ElementTree.fromstring(next(table for table in tables if f">{column_title}</th>" in table))
        titles, *rows = ([cell.text or "" for cell in row] for row in table.iter("tr"))
        return [dict(zip(titles, row, strict=True)) for row in rows]

    def read_markers(self, css_class):
        """Returns the position of each marker by its label, as fractions of the map's width and height."""
        pattern = f'class="marker {css_class}[^"]*" style="left:(.*?)%;top:(.*?)%"><b>(.*?)</b>'
        return {label: (float(x) / 100, float(y) / 100) for x, y, label in re.findall(pattern, self.source)}
