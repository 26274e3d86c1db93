"""A function that a shim puts in another's place takes every call that the other takes."""

import gc
import inspect
import types

import keras  # noqa: F401

import tf_opencl  # noqa: F401

Parameter = inspect.Parameter


def replacements():
    for thing in gc.get_objects():
        stock = getattr(thing, "__wrapped__", None) if type(thing) is types.FunctionType else None
        if inspect.isfunction(stock) and thing.__globals__["__name__"].startswith("tf_opencl."):
            yield thing


def calls_of(function):
    """With all arguments by position, with all by name, and with the fewest."""
    parameters = inspect.signature(function).parameters.values()
    named = [p for p in parameters if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)]
    own = [p for p in named if p.name in ("self", "cls")]
    needed = [p for p in named if p.default is Parameter.empty]
    by_position = [p for p in named if p.kind != p.KEYWORD_ONLY]
    for positions, chosen in (by_position, named), (own, named), (own, needed):
        yield [None] * len(positions), {p.name: None for p in chosen if p not in positions}


def test_replacements_take_the_same_calls():
    refusals, found = [], list(replacements())
    for function in found:
        for arguments, keywords in calls_of(function.__wrapped__):
            try:
                inspect.signature(function, follow_wrapped=False).bind(*arguments, **keywords)
            except TypeError as error:
                refusals.append(f"{function.__qualname__}: {error}")
    assert len(found) > 10 and not refusals, "\n".join(refusals)
