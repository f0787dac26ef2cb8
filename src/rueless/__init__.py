"""Repeated decisions that you will not regret.

`Decider` commits to a solution before its costs are known. `Orderer` picks the order in which to predict a
pool of rows. `replay_decisions` and `replay_order` show what either would have done on your own data.

Public are the names in ``__all__`` here and in the modules that it lists.
"""

__version__ = "0.2.0"


def __getattr__(name: str) -> object:
    """Load a name that ``__init__.pyi`` lists. numpy and scipy take longer to import than `rueless --help` may."""
    # Until the command line handles Ctrl-C, it imports nothing that it can do without.
    from lazy_loader import attach_stub

    load, _, public = attach_stub(__name__, __file__)
    return public if name == "__all__" else load(name)


def __dir__() -> list[str]:
    return __getattr__("__all__")
