"""classifire desktop"""

from typing import Annotated

from cyclopts import Parameter

from classifire.cli.console import say


def desktop(
    *, remove: Annotated[bool, Parameter(help="Remove the menu entry and the file types.")] = False
) -> None:
    """Add ClassiFIRE to your menu of applications, and let it open .classifire and .llmm files."""
    from classifire.desktop.menu_entry import add_menu_entry, remove_menu_entry

    say(remove_menu_entry() if remove else add_menu_entry())
