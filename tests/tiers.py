"""Marks every test `quick` or `slow`, so that `-m quick` needs no list to be kept.

A test is slow if it is marked so, or if it or one of its fixtures starts a browser, a whole site or
servers of its own. Mark a test that loads a model or computes for seconds with `@pytest.mark.slow`.
"""

import inspect

import pytest

SLOW_FIXTURES = {"stack", "browser"}
SLOW_NAMES = {"Stack", "throwaway_servers"}


def _names_in(function, seen):
    """The global names that a function uses, and those of its own module's functions that it calls."""
    function = inspect.unwrap(getattr(getattr(function, "hypothesis", None), "inner_test", function))
    if not inspect.isfunction(function) or function in seen:
        return set()
    seen.add(function)
    names = set(function.__code__.co_names)
    for name in function.__code__.co_names:
        if getattr(function.__globals__.get(name), "__module__", None) == function.__module__:
            names |= _names_in(function.__globals__[name], seen)
    return names


def _is_slow(item):
    if item.get_closest_marker("slow") or SLOW_FIXTURES.intersection(item.fixturenames):
        return True
    own_fixtures = [getattr(item.module, name, None) for name in item.fixturenames]
    return any(SLOW_NAMES & _names_in(function, set()) for function in (item.function, *own_fixtures))


@pytest.hookimpl(tryfirst=True)  # Before `-m` chooses among them.
def pytest_collection_modifyitems(items):
    for item in items:
        item.add_marker("slow" if _is_slow(item) else "quick")
