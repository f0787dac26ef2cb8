"""Repeated decisions that you will not regret.

`Decider` commits to a solution before its costs are known. `Orderer` picks the order in which to predict a
pool of rows. `replay_decisions` and `replay_order` show what either would have done on your own data.

Public are the names in ``__all__`` here and in the modules that it lists.
"""

# Importing typing would take longer than all the rest of this file, and Ctrl-C is not yet handled here.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from rueless import models, policies, problems, research, testing
    from rueless.core.errors import InputError, RuelessError, RuelessWarning, SolverError, StorageError
    from rueless.decide.bound.accounting import Summary
    from rueless.decide.decider import Decider, Decision
    from rueless.decide.solving.mixture import Mixture
    from rueless.decide.solving.oracle import Oracle, Solution
    from rueless.formats.histories.history import CostHistory
    from rueless.formats.histories.reader import read_costs
    from rueless.formats.instances.reader import read_instance
    from rueless.order.estimate import GainEstimate, estimate_gain
    from rueless.order.orderer import Orderer, Pick, plan
    from rueless.order.predictions import Predictions
    from rueless.order.stopping.rule import Assurance
    from rueless.parallel.pools import WrittenPlan, plan_files
    from rueless.replay.decisions import DecisionReplay, replay_decisions
    from rueless.replay.order_results import OrderReplay
    from rueless.replay.ordering import replay_order
    from rueless.replay.sweeps import sweep
    from rueless.report.writing import write_report
    from rueless.runs.opening import open_run, start_run
    from rueless.runs.run import Proposal, Run, Status

__version__ = "0.1.0"

__all__ = [
    "Assurance",
    "CostHistory",
    "Decider",
    "Decision",
    "DecisionReplay",
    "GainEstimate",
    "InputError",
    "Mixture",
    "Oracle",
    "OrderReplay",
    "Orderer",
    "Pick",
    "Predictions",
    "Proposal",
    "RuelessError",
    "RuelessWarning",
    "Run",
    "Solution",
    "SolverError",
    "Status",
    "StorageError",
    "Summary",
    "WrittenPlan",
    "estimate_gain",
    "models",
    "open_run",
    "plan",
    "plan_files",
    "policies",
    "problems",
    "read_costs",
    "read_instance",
    "replay_decisions",
    "replay_order",
    "research",
    "start_run",
    "sweep",
    "testing",
    "write_report",
]

# Names load on first use, because numpy and scipy take longer to import than `rueless --help` may.
_HOMES = {
    "core.errors": ("InputError", "RuelessError", "RuelessWarning", "SolverError", "StorageError"),
    "decide.decider": ("Decider", "Decision"),
    "decide.solving.mixture": ("Mixture",),
    "decide.solving.oracle": ("Oracle", "Solution"),
    "decide.bound.accounting": ("Summary",),
    "formats.histories.reader": ("read_costs",),
    "formats.histories.history": ("CostHistory",),
    "formats.instances.reader": ("read_instance",),
    "order.estimate": ("GainEstimate", "estimate_gain"),
    "order.orderer": ("Orderer", "Pick", "plan"),
    "order.predictions": ("Predictions",),
    "order.stopping.rule": ("Assurance",),
    "parallel.pools": ("WrittenPlan", "plan_files"),
    "replay.decisions": ("DecisionReplay", "replay_decisions"),
    "replay.order_results": ("OrderReplay",),
    "replay.ordering": ("replay_order",),
    "replay.sweeps": ("sweep",),
    "report.writing": ("write_report",),
    "runs.opening": ("open_run", "start_run"),
    "runs.run": ("Proposal", "Run", "Status"),
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        from importlib import import_module

        if name not in __all__:
            raise AttributeError(f"module 'rueless' has no attribute {name!r}")
        for home, names in _HOMES.items():
            if name in names:
                return getattr(import_module(f"rueless.{home}"), name)
        return import_module(f"rueless.{name}")


def __dir__() -> list[str]:
    return __all__
