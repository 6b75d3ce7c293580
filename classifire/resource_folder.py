"""Where the icons, the style sheet, the lessons and the manual are."""

from pathlib import Path

_PACKAGE = Path(__file__).parent
_INSTALLED = (_PACKAGE / "resources" / "style.qss").exists()

#: A wheel installs them inside the package. In the source tree they lie beside it.
RESOURCES = (_PACKAGE if _INSTALLED else _PACKAGE.parent) / "resources"
MANUAL = _PACKAGE / "manual" if _INSTALLED else _PACKAGE.parent / "docs"
