"""Finds the `thalweg` command, and runs it as a child process."""

from __future__ import annotations

import json
import os
import shlex
import shutil
import sys
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from itertools import takewhile
from pathlib import Path
from typing import Any

from processing.core.ProcessingConfig import ProcessingConfig
from qgis.core import QgsApplication, QgsProcessingException, QgsProcessingFeedback
from qgis.PyQt.QtCore import QByteArray, QProcess, QProcessEnvironment

from .catalogue import PLUGIN_DIRECTORY, load_catalogue

#: The Processing setting, and the environment variable, that name the command.
SETTING = "THALWEG_ENGINE"
#: The plugin's directory in a build and in an installation, relative to the prefix that contains bin/.
PLUGIN_LOCATIONS = ("qgis/thalweg", "share/qgis/python/plugins/thalweg")
#: Installation prefixes that a desktop session's PATH often lacks.
COMMON_PREFIXES = ("~/miniforge3/envs/thalweg", "~/micromamba/envs/thalweg", "~/.local", "/usr/local")
PROGRAM = "thalweg.exe" if os.name == "nt" else "thalweg"
#: The engine that a platform's zip of the plugin holds.
BUNDLED_PROGRAM = PLUGIN_DIRECTORY / "bin" / PROGRAM
POLL_INTERVAL_MS = 50
#: How long a cancelled engine may take to remove its partial files.
CANCEL_TIMEOUT_MS = 1500
SIGKILL_NUMBER = 9
CPU_RETRY_MESSAGE = "The engine crashed, perhaps in a GPU's OpenCL driver; trying the CPU."


def get_configured_program() -> str:
    return os.environ.get(SETTING) or ProcessingConfig.getSetting(SETTING) or ""


def _restore_execute_permission() -> None:
    """QGIS extracts a zip without the permissions of its files."""
    if BUNDLED_PROGRAM.is_file() and not os.access(BUNDLED_PROGRAM, os.X_OK):
        with suppress(OSError):
            BUNDLED_PROGRAM.chmod(0o755)


def list_candidates() -> list[str]:
    """Returns the commands to try, in order of preference. A configured command is the only candidate."""
    if configured := get_configured_program():
        programs = [shutil.which(configured)]
    else:
        plugin_prefixes = [
            PLUGIN_DIRECTORY.parents[location.count("/")]
            for location in PLUGIN_LOCATIONS
            if PLUGIN_DIRECTORY.match(location)
        ]
        other_prefixes = [Path(sys.prefix), *(Path(prefix).expanduser() for prefix in COMMON_PREFIXES)]
        _restore_execute_permission()
        directories = [BUNDLED_PROGRAM.parent, *(prefix / "bin" for prefix in plugin_prefixes)]
        directories += map(Path, os.get_exec_path())
        directories += [
            prefix / subdirectory for prefix in other_prefixes for subdirectory in ("bin", "Library/bin")
        ]
        programs = [
            shutil.which(str(directory / PROGRAM)) for directory in directories if directory.is_absolute()
        ]
    return list(dict.fromkeys(filter(None, programs)))


def _format_install_hint() -> str:
    return (
        f"Install Thalweg {load_catalogue().version} (the plugin's zip for your system holds the engine). "
        "If QGIS then does not find the thalweg command, name it under "
        "Settings > Options > Processing > Providers > Thalweg."
    )


def format_missing_engine_message() -> str:
    configured = get_configured_program()
    location = f" at {configured}" if configured else ""
    return f"The Thalweg engine was not found{location}. {_format_install_hint()}"


def _create_environment(program: str) -> QProcessEnvironment:
    """A program from another installation has its own GDAL and PROJ, which QGIS's data files may break."""
    environment = QProcessEnvironment.systemEnvironment()
    qgis_parts = zip(Path(sys.prefix).parts, Path(QgsApplication.prefixPath()).parts)
    qgis_root = Path(*(part for part, _ in takewhile(lambda pair: pair[0] == pair[1], qgis_parts)))
    prefix = Path(program).resolve().parents[1]
    if prefix.is_relative_to(qgis_root):
        return environment
    for name in ("GDAL_DATA", "GDAL_DRIVER_PATH"):
        if any(
            Path(directory).is_relative_to(qgis_root)
            for directory in environment.value(name).split(os.pathsep)
        ):
            environment.remove(name)
    if (prefix / "share/proj/proj.db").exists():  # As activating a conda environment would.
        environment.insert("PROJ_DATA", str(prefix / "share/proj"))
    return environment


def create_process(program: str, arguments: list[str], variables: dict[str, str]) -> QProcess:
    environment = _create_environment(program)
    for name, value in variables.items():
        environment.insert(name, value)
    process = QProcess()
    process.setProcessEnvironment(environment)
    process.setProgram(program)
    process.setArguments(arguments)
    return process


def _start_process(program: str, arguments: list[str], variables: dict[str, str]) -> QProcess:
    process = create_process(program, arguments, variables)
    process.start()
    process.closeWriteChannel()
    return process


def format_start_failure(process: QProcess) -> str:
    return f"Cannot start {process.program()}: {process.errorString()}. {_format_install_hint()}"


def decode_output(data: QByteArray) -> str:
    return bytes(data).decode(errors="replace").strip()


@cache
def _run_query(program: str, _modification_time_ns: int, *arguments: str) -> str:
    process = _start_process(program, list(arguments), {})
    if not process.waitForFinished():
        process.kill()
        process.waitForFinished()
    output = decode_output(process.readAllStandardOutput()) or decode_output(process.readAllStandardError())
    return output or process.errorString()


def find_program() -> str:
    """Returns the first command whose major and minor versions are the plugin's."""
    expected_prefix = "thalweg " + load_catalogue().version.rpartition(".")[0] + "."
    mismatches = []
    for program in list_candidates():
        line = _run_query(program, Path(program).stat().st_mtime_ns, "--version")[:300]
        if line.startswith(expected_prefix):
            return program
        mismatches.append(f'{program} answers "{line}"')
    if mismatches:
        raise QgsProcessingException(
            f"The engine does not match this plugin: {mismatches[0]}. {_format_install_hint()}"
        )
    raise QgsProcessingException(format_missing_engine_message())


def query_readers() -> dict[str, list[str]]:
    """Returns the engine's drivers, tiff_compressions and file_systems, if it lists them."""
    program = find_program()
    description = _run_query(program, Path(program).stat().st_mtime_ns, "describe", "--json")
    try:
        return dict(json.loads(description)["readers"])
    except (ValueError, KeyError):
        return {}


@dataclass
class Job:
    dem: str
    options: list[str]
    #: The environment variables that `dem` and `options` refer to.
    variables: dict[str, str]
    #: The dialog's label for each option name, and for each NAME=VALUE that has a check box.
    labels: dict[str, str]


@dataclass(frozen=True)
class ExitStatus:
    crashed: bool = False
    #: The signal's number after a crash.
    code: int = 0
    stderr_text: str = ""

    @classmethod
    def read(cls, process: QProcess) -> ExitStatus:
        crashed = process.exitStatus() == QProcess.ExitStatus.CrashExit
        return cls(crashed, process.exitCode(), decode_output(process.readAllStandardError())[-500:])

    @property
    def may_be_driver_fault(self) -> bool:
        return self.crashed and self.code != SIGKILL_NUMBER

    def describe_failure(self) -> str:
        if self.may_be_driver_fault:
            remedy = "If it ran on a GPU, update its OpenCL driver, or set the device to cpu."
            return f"The engine crashed. {remedy} {self.stderr_text}"
        if self.crashed:
            return "The engine was killed, perhaps for lack of memory. Set a lower memory limit."
        return f"The engine exited with status {self.code}. {self.stderr_text}"


@dataclass
class _RunResult:
    files: list[str] = field(default_factory=list)
    stage: str = ""
    status: ExitStatus = field(default_factory=ExitStatus)
    error_message: str = ""


def format_message(parts: list[dict[str, str]], labels: dict[str, str]) -> str:
    """Joins the parts of a notice or an error, with each option under its label in the dialog."""
    message = ""
    for part in parts:
        if "option" in part:
            if check_box := labels.get(f"{part['option']}={part['value']}"):
                message += f"“{check_box}”"
                continue
            label = labels.get(part["option"], part["option"].capitalize())
            message += f"“{label}”" + (f" = {part['value']}" if part["value"] else "")
        else:
            message += part["text"]
    return message


def parse_event(line: str) -> dict[str, Any]:
    """Returns an empty event for other text, since OpenCL drivers also print to standard output."""
    try:
        return dict(json.loads(line))
    except (ValueError, TypeError):
        return {}


def _forward_events(
    process: QProcess, result: _RunResult, labels: dict[str, str], feedback: QgsProcessingFeedback
) -> None:
    while process.canReadLine():
        line = decode_output(process.readLine())
        event = parse_event(line)
        if not event:
            feedback.pushConsoleInfo(line)
        elif "progress" in event:
            feedback.setProgress(100 * event["progress"])
            if event["stage"] != result.stage:
                result.stage = event["stage"]
                feedback.setProgressText(result.stage[:1].upper() + result.stage[1:])
        elif "notice" in event:
            feedback.pushWarning(format_message(event["parts"], labels))
        elif "error" in event:
            result.error_message = format_message(event["parts"], labels)
        elif "file" in event:
            result.files.append(event["file"])


def _run_process(program: str, arguments: list[str], job: Job, feedback: QgsProcessingFeedback) -> _RunResult:
    feedback.pushCommandInfo(shlex.join([program, *arguments]))
    result = _RunResult()
    process = _start_process(program, arguments, job.variables)
    if not process.waitForStarted():
        raise QgsProcessingException(format_start_failure(process))
    while process.state() != QProcess.ProcessState.NotRunning:
        if feedback.isCanceled():
            process.terminate()
            if not process.waitForFinished(CANCEL_TIMEOUT_MS):
                process.kill()
        process.waitForFinished(POLL_INTERVAL_MS)
        _forward_events(process, result, job.labels, feedback)
    _forward_events(process, result, job.labels, feedback)
    result.status = ExitStatus.read(process)
    return result


def run_job(command: str, job: Job, output: str, feedback: QgsProcessingFeedback) -> list[str]:
    """Runs a job, and returns the files that it wrote, or an empty list if it was cancelled."""
    program = find_program()

    def run_attempt(*extra_options: str) -> _RunResult:
        return _run_process(
            program,
            [command, "--progress=json", *job.options, *extra_options, "--", job.dem, output],
            job,
            feedback,
        )

    result = run_attempt()
    has_device_option = any(option.startswith("--device=") for option in job.options)
    if result.status.may_be_driver_fault and not has_device_option and not feedback.isCanceled():
        feedback.pushWarning(CPU_RETRY_MESSAGE)
        result = run_attempt("--device=cpu")
    if not result.status.crashed and result.status.code == 0:
        return result.files
    if feedback.isCanceled():
        return []
    raise QgsProcessingException(result.error_message or result.status.describe_failure())
