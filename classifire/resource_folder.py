"""Where the icons, the style sheet and the lessons are."""

from pathlib import Path

_PACKAGE = Path(__file__).parent
_INSTALLED = _PACKAGE / "resources"

#: A wheel installs them inside the package. In the source tree they lie beside it.
RESOURCES = _INSTALLED if (_INSTALLED / "style.qss").exists() else _PACKAGE.parent / "resources"
