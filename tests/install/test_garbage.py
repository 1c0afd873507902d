import gc
import sys
import weakref
from types import ModuleType

import pytest

from trajorg_analysis.garbage import long_import, no_collecting


class Cycle:
    def __init__(self):
        self.itself = self


def test_a_long_import_leaves_a_users_garbage_collectable(monkeypatch):
    garbage = Cycle()
    seen = weakref.ref(garbage)
    with long_import():
        monkeypatch.setitem(sys.modules, "just_imported", ModuleType("just_imported"))
        del garbage
    assert gc.isenabled()
    gc.collect()
    assert seen() is None


def test_with_nothing_imported_young_garbage_stays_young():
    with long_import():
        seen = weakref.ref(Cycle())
    gc.collect(0)
    assert seen() is None


def test_the_collector_is_left_as_it_was_found():
    with pytest.raises(ImportError), long_import():
        raise ImportError
    assert gc.isenabled()
    with no_collecting():
        with long_import():
            pass
        assert not gc.isenabled()
