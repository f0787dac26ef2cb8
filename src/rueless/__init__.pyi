# The one list of the public names. Type checkers and the manual read it, and `__init__.py` loads each from it.

from . import models as models
from . import policies as policies
from . import problems as problems
from . import research as research
from . import testing as testing
from .core.errors import InputError as InputError
from .core.errors import RuelessError as RuelessError
from .core.errors import RuelessWarning as RuelessWarning
from .core.errors import SolverError as SolverError
from .core.errors import StorageError as StorageError
from .decide.bound.accounting import Summary as Summary
from .decide.decider import Decider as Decider
from .decide.decider import Decision as Decision
from .decide.outlook.outlook import Outlook as Outlook
from .decide.outlook.runner_up import RunnerUp as RunnerUp
from .decide.solving.mixture import Mixture as Mixture
from .decide.solving.oracle import Oracle as Oracle
from .decide.solving.oracle import Solution as Solution
from .decide.versus.result import VersusCurrent as VersusCurrent
from .formats.histories.history import CostHistory as CostHistory
from .formats.histories.reader import read_costs as read_costs
from .formats.instances.reader import read_instance as read_instance
from .order.estimate import GainEstimate as GainEstimate
from .order.estimate import estimate_gain as estimate_gain
from .order.finding.search import RecallAssurance as RecallAssurance
from .order.orderer import Orderer as Orderer
from .order.orderer import Pick as Pick
from .order.orderer import plan as plan
from .order.predictions import Predictions as Predictions
from .order.stopping.rule import Assurance as Assurance
from .order.suspects import Suspect as Suspect
from .parallel.pools import WrittenPlan as WrittenPlan
from .parallel.pools import plan_files as plan_files
from .replay.decision_results import DecisionReplay as DecisionReplay
from .replay.decisions import replay_decisions as replay_decisions
from .replay.order_results import OrderReplay as OrderReplay
from .replay.ordering import replay_order as replay_order
from .replay.sweeps import sweep as sweep
from .report.writing import write_report as write_report
from .runs.opening import open_run as open_run
from .runs.opening import start_run as start_run
from .runs.run import Run as Run
from .runs.views import Proposal as Proposal
from .runs.views import Status as Status

__version__: str
