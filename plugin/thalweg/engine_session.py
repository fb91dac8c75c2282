"""Keeps `thalweg serve` running as a child process, so that it reuses its stages between queries."""

from __future__ import annotations

import json
from typing import Any

from qgis.PyQt.QtCore import QObject, QProcess, QTimer, pyqtSignal

from . import engine


class EngineSession(QObject):
    """Sends one query at a time, and never waits for the engine. It starts the engine when needed."""

    #: The completed fraction, and the running stage.
    progressed = pyqtSignal(float, str)
    #: The layers of docs/queries.md, and the notices as text.
    answered = pyqtSignal(object, object)
    failed = pyqtSignal(str)

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self._process: QProcess | None = None
        self._program = ""
        self._request: dict[str, Any] | None = None
        self._labels: dict[str, str] = {}
        self._notices: list[str] = []
        self._avoids_gpu = False

    @property
    def is_running(self) -> bool:
        return self._process is not None

    @property
    def is_busy(self) -> bool:
        return self._request is not None

    def send_query(self, program: str, request: dict[str, Any], labels: dict[str, str]) -> None:
        """`labels` are those of engine.Job. The session must not be busy."""
        if program != self._program:
            self.stop()
        self._program, self._request, self._labels, self._notices = program, request, labels, []
        if self._avoids_gpu:
            request = {**request, "options": {"device": "cpu", **request["options"]}}
        process = self._process or self._start_process()
        process.write(json.dumps(request).encode() + b"\n")

    def stop(self) -> None:
        """Abandons the running query, and ends the engine. The next query starts another."""
        process, self._process, self._request = self._process, None, None
        if process is None or process.state() == QProcess.ProcessState.NotRunning:
            return
        process.closeWriteChannel()
        process.terminate()
        QTimer.singleShot(engine.CANCEL_TIMEOUT_MS, process.kill)

    def shut_down(self) -> None:
        """Like stop(), and waits until every engine has exited."""
        self.stop()
        for process in self.findChildren(QProcess):
            if not process.waitForFinished(engine.CANCEL_TIMEOUT_MS):
                process.kill()
                process.waitForFinished(engine.CANCEL_TIMEOUT_MS)

    def _start_process(self) -> QProcess:
        process = self._process = engine.create_process(self._program, ["serve"], {})
        process.setParent(self)
        process.readyReadStandardOutput.connect(self._read_events)
        process.finished.connect(self._handle_exit)
        process.errorOccurred.connect(self._handle_error)
        process.start()
        return process

    def _read_events(self) -> None:
        process = self.sender()
        while self._process is not None and process is self._process and process.canReadLine():
            event = engine.parse_event(engine.decode_output(process.readLine()))
            if "progress" in event:
                self.progressed.emit(event["progress"], event["stage"])
            elif "notice" in event:
                self._notices.append(engine.format_message(event["parts"], self._labels))
            elif "error" in event:
                self._request = None
                self.failed.emit(engine.format_message(event["parts"], self._labels))
            elif "layers" in event:
                self._request = None
                self.answered.emit(event["layers"], self._notices)

    def _handle_error(self, error: QProcess.ProcessError) -> None:
        process = self.sender()
        if error != QProcess.ProcessError.FailedToStart:
            return
        process.deleteLater()
        if process is self._process:
            self._process = self._request = None
            self.failed.emit(engine.format_start_failure(process))

    def _handle_exit(self) -> None:
        process = self.sender()
        process.deleteLater()
        if process is not self._process:
            return
        request, self._process, self._request = self._request, None, None
        if request is None:
            return
        status = engine.ExitStatus.read(process)
        if status.may_be_driver_fault and not self._avoids_gpu and "device" not in request["options"]:
            self._avoids_gpu = True
            self.send_query(self._program, request, self._labels)
            self._notices.append(engine.CPU_RETRY_MESSAGE)
        else:
            self.failed.emit(status.describe_failure())
