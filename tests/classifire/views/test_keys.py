"""Qt ignores a key that two things claim."""

from collections import Counter

from PySide6.QtGui import QShortcut

from classifire.workspace.tasks.request import Tab


def test_no_two_things_in_view_claim_the_same_key(user, photos, baseline):
    user.open(photos, baseline)
    for tab in Tab:
        user.session.navigation.show(tab)
        user.wait()
        own = [each for each in user.window.findChildren(QShortcut) if each.parent().isVisible()]
        keys = [keys for action in user.window.actions() for keys in action.shortcuts()]
        counts = Counter(each.toString() for each in [*keys, *(each.key() for each in own)])
        assert [key for key, count in counts.items() if count > 1] == [], tab
