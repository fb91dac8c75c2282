"""The dialog for the options of the map tools, made of Processing's own widgets."""

from __future__ import annotations

from qgis import gui
from qgis.core import Qgis, QgsProcessingContext, QgsProcessingParameterDefinition, QgsProject
from qgis.PyQt.QtWidgets import QDialog, QDialogButtonBox, QFrame, QVBoxLayout, QWidget

from .click_inputs import list_click_options
from .parameters import Values, create_definitions, is_blank

#: The enumeration moved in QGIS 4.
STANDARD_MODE = (
    Qgis.ProcessingMode.Standard
    if hasattr(Qgis, "ProcessingMode")
    else gui.QgsProcessingGui.WidgetType.Standard
)


def create_click_definitions() -> list[QgsProcessingParameterDefinition]:
    options = list_click_options()
    return [definition for option in options for definition in create_definitions(option, options)]


def remove_defaults(values: Values) -> Values:
    """Returns those of `values` that are options of the map tools, and differ from their defaults."""
    defaults = {definition.name(): definition.defaultValue() for definition in create_click_definitions()}
    return {
        key: value
        for key, value in values.items()
        if key in defaults and not is_blank(value) and value not in (defaults[key], [])
    }


class OptionsDialog(QDialog):
    def __init__(self, values: Values, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Options for Thalweg's map tools")
        self._context = QgsProcessingContext()
        self._context.setProject(QgsProject.instance())
        #: The wrappers hold pointers to these.
        self._definitions = create_click_definitions()
        self.wrappers = {}

        form, advanced = QWidget(), gui.QgsCollapsibleGroupBoxBasic("Advanced Parameters")
        form_layout, advanced_layout = QVBoxLayout(form), QVBoxLayout(advanced)
        for definition in self._definitions:
            is_advanced = definition.flags() & QgsProcessingParameterDefinition.Flag.FlagAdvanced
            self.wrappers[definition.name()] = self._add_widgets(
                definition, advanced_layout if is_advanced else form_layout
            )
        advanced.setCollapsed(True)
        form_layout.addWidget(advanced)
        form_layout.addStretch()
        scroll_area = gui.QgsScrollArea()
        scroll_area.setWidgetResizable(True)
        scroll_area.setFrameShape(QFrame.Shape.NoFrame)
        scroll_area.setWidget(form)
        # Some of Processing's widgets open their settings in a panel on top of their own.
        panel, panel_stack = gui.QgsPanelWidget(), gui.QgsPanelWidgetStack()
        panel.setDockMode(True)
        QVBoxLayout(panel).addWidget(scroll_area)
        panel.layout().setContentsMargins(0, 0, 0, 0)
        panel_stack.setMainPanel(panel)

        kinds = QDialogButtonBox.StandardButton
        buttons = QDialogButtonBox(kinds.Ok | kinds.Cancel | kinds.RestoreDefaults)
        buttons.accepted.connect(panel_stack.acceptAllPanels)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        buttons.button(kinds.RestoreDefaults).clicked.connect(lambda: self.set_values({}))
        layout = QVBoxLayout(self)
        layout.addWidget(panel_stack)
        layout.addWidget(buttons)
        self.resize(520, 600)
        self.set_values(values)

    def _add_widgets(
        self, definition: QgsProcessingParameterDefinition, layout: QVBoxLayout
    ) -> gui.QgsAbstractProcessingParameterWidgetWrapper:
        widget_context = gui.QgsProcessingParameterWidgetContext()
        widget_context.setProject(QgsProject.instance())
        wrapper = gui.QgsGui.processingGuiRegistry().createParameterWidgetWrapper(definition, STANDARD_MODE)
        wrapper.setWidgetContext(widget_context)
        widget = wrapper.createWrappedWidget(self._context)
        if (label := wrapper.createWrappedLabel()) is not None:
            layout.addWidget(label)
        layout.addWidget(widget)
        return wrapper

    def set_values(self, values: Values) -> None:
        for definition in self._definitions:
            value = values.get(definition.name(), definition.defaultValue())
            self.wrappers[definition.name()].setParameterValue(value, self._context)

    def get_values(self) -> Values:
        return remove_defaults({key: wrapper.parameterValue() for key, wrapper in self.wrappers.items()})
