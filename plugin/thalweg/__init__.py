"""Thalweg's Processing provider and map tools. They run the `thalweg` command, and never load OpenCL."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from qgis.core import QgsApplication

from .provider import Provider

if TYPE_CHECKING:
    from .click_tools import ClickTools


class Plugin:
    def __init__(self, interface: Any) -> None:
        self.interface = interface
        self.provider = Provider()
        self.click_tools: ClickTools | None = None

    def initProcessing(self) -> None:
        registry = QgsApplication.processingRegistry()
        if registry.providerById(self.provider.id()) is None:
            registry.addProvider(self.provider)

    def initGui(self) -> None:
        self.initProcessing()
        if self.interface is not None:
            from .click_tools import ClickTools  # qgis_process needs no widgets.

            self.click_tools = ClickTools(self.interface)

    def unload(self) -> None:
        if self.click_tools is not None:
            self.click_tools.unload()
            self.click_tools = None
        QgsApplication.processingRegistry().removeProvider(self.provider)


def classFactory(interface: Any) -> Plugin:
    return Plugin(interface)
