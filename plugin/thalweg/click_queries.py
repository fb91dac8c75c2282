"""Turns clicks into queries for the engine, without ever blocking the GUI thread."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import Any

from qgis.core import (
    QgsApplication,
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsCsException,
    QgsPointXY,
    QgsProcessingAlgRunnerTask,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProject,
)
from qgis.PyQt.QtCore import QObject, pyqtSignal

from .click_inputs import CATCHMENT_PRODUCT, InputWatcher, ResolvedInputs, ResolvingAlgorithm
from .click_results import ClickResult
from .engine_session import EngineSession
from .parameters import Values


@dataclass(frozen=True)
class Click:
    product: str
    point: QgsPointXY
    crs: QgsCoordinateReferenceSystem
    #: The parameter values of ResolvingAlgorithm.
    values: Values


class Resolution(QgsProcessingFeedback):
    """One run of ResolvingAlgorithm in the background. It owns what the task refers to."""

    def __init__(self, values: Values, project: QgsProject, fingerprint: list[Any]) -> None:
        super().__init__()
        self.fingerprint = fingerprint
        self.inputs = ResolvedInputs()
        self.error_message = ""
        #: No click waits for it any more.
        self.is_abandoned = False
        self._context = QgsProcessingContext()
        self._context.setProject(project)
        self.task = QgsProcessingAlgRunnerTask(ResolvingAlgorithm(self.inputs), values, self._context, self)

    def reportError(self, message: str, _is_fatal: bool = False) -> None:
        self.error_message = message


class ClickQueries(QObject):
    """Answers one click at a time. Of those that arrive meanwhile, only the last is answered."""

    progressed = pyqtSignal(float, str)
    #: A ClickResult and its notices, or None and the error message.
    finished = pyqtSignal(object, object)

    def __init__(self, project: QgsProject) -> None:
        super().__init__()
        self._project = project
        self._watcher = InputWatcher()
        self._pending_click: Click | None = None
        self._running_product = ""
        #: Whether the engine has been asked for a catchment, which computes the stages of both tools.
        self._has_all_stages = False
        self._discards_answer = False
        self._running_resolution: Resolution | None = None
        self._resolution: Resolution | None = None
        self.session = EngineSession(self)
        self.session.progressed.connect(self.progressed)
        self.session.answered.connect(self._handle_answer)
        self.session.failed.connect(self._handle_failure)

    @property
    def is_busy(self) -> bool:
        return self._pending_click is not None or self.session.is_busy

    def submit_click(self, click: Click) -> None:
        self._pending_click = click
        self._advance()

    def stop(self) -> None:
        """Drops the unanswered clicks, and ends the engine, which frees its memory."""
        self._pending_click = None
        if self._running_resolution is not None:
            self._running_resolution.is_abandoned = True
            self._running_resolution.cancel()
        self.session.stop()

    def shut_down(self) -> None:
        self.stop()
        if self._running_resolution is not None:
            self._running_resolution.task.waitForFinished()
        self.session.shut_down()

    def _advance(self) -> None:
        click = self._pending_click
        if click is None or self._running_resolution is not None or self.session.is_busy:
            return
        fingerprint = self._watcher.compute_fingerprint(click.values, self._project)
        if self._resolution is not None and self._resolution.fingerprint == fingerprint:
            # A first click for a path asks for its catchment too, so that no later click is slow.
            has_all_stages, self._has_all_stages = self._has_all_stages and self.session.is_running, True
            self._discards_answer = not has_all_stages and click.product != CATCHMENT_PRODUCT
            if self._discards_answer:
                click = replace(click, product=CATCHMENT_PRODUCT)
            else:
                self._pending_click = None
            self._send_query(click, self._resolution.inputs)
            return
        self.progressed.emit(0, "preparing the inputs")
        self._running_resolution = Resolution(click.values, self._project, fingerprint)
        self._running_resolution.task.executed.connect(self._handle_resolution)
        QgsApplication.taskManager().addTask(self._running_resolution.task)

    def _handle_resolution(self, has_succeeded: bool) -> None:
        resolution, self._running_resolution = self._running_resolution, None
        if resolution is None:
            return
        if has_succeeded and not resolution.isCanceled():
            self._resolution, self._has_all_stages = resolution, False
        elif not resolution.is_abandoned:
            self._pending_click = None
            self.finished.emit(None, [resolution.error_message or "cancelled"])
        self._advance()

    def _send_query(self, click: Click, inputs: ResolvedInputs) -> None:
        try:
            point = QgsCoordinateTransform(click.crs, inputs.crs, self._project).transform(click.point)
        except QgsCsException:
            point = QgsPointXY(math.nan, math.nan)
        if not math.isfinite(point.x() + point.y()):
            self._handle_failure("the point cannot be transformed to the DEM's CRS")
            return
        self._running_product = click.product
        request = {
            "dem": inputs.dem,
            "product": click.product,
            "point": [point.x(), point.y()],
            "options": inputs.options,
        }
        self.session.send_query(inputs.program, request, inputs.labels)

    def _handle_answer(self, layers: list[dict[str, Any]], notices: list[str]) -> None:
        if self._resolution is not None and not self._discards_answer:
            result = ClickResult.parse(self._running_product, self._resolution.inputs.crs, layers[0])
            self.finished.emit(result, notices)
        self._advance()

    def _handle_failure(self, message: str) -> None:
        # A point without a catchment may still have a path, unless the engine itself has failed.
        if self._discards_answer and not self.session.is_running:
            self._pending_click, self._discards_answer = None, False
        if not self._discards_answer:
            self.finished.emit(None, [message])
        self._advance()
