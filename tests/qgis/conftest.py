"""QGIS in this process, with Processing and the built plugin."""

import os
import sys
from pathlib import Path
from unittest import mock

import pytest
from hosts import PLUGIN_DIRECTORY, create_qgis_profile, load_driver
from qgis.core import QgsApplication, QgsProject


@pytest.fixture(scope="session")
def application(tmp_path_factory):
    profile = create_qgis_profile(tmp_path_factory.mktemp("profile"))
    with mock.patch.dict(os.environ, {**profile, "QT_QPA_PLATFORM": "offscreen"}):
        qgis_application = QgsApplication([], True)
        qgis_application.initQgis()
    sys.path += [str(Path(qgis_application.pkgDataPath(), "python", "plugins")), str(PLUGIN_DIRECTORY)]
    import thalweg
    from processing.core.Processing import Processing

    Processing.initialize()
    plugin = thalweg.classFactory(None)
    plugin.initProcessing()
    load_driver()
    yield qgis_application
    plugin.unload()
    qgis_application.exitQgis()


@pytest.fixture
def project(application):
    yield QgsProject.instance()
    QgsProject.instance().clear()
