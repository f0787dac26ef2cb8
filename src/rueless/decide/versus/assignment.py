"""Drawing which of the policy and the user's own rule decides a round."""

from rueless.core.seeds import generator
from rueless.decide.asks import Assignment, OpenAsk
from rueless.decide.learner import Setting
from rueless.decide.versus.hedge import RuleHedge

# Sets this draw apart from the policy's own in the same round.
_STREAM = 2


def assigned(ask: OpenAsk, setting: Setting, hedge: RuleHedge, *, knows_costs: bool) -> Assignment:
    chance = setting.trial
    if setting.feedback == "full":
        if not knows_costs:
            return Assignment(chance=1.0, is_current=True, is_blind=True)
        chance = hedge.chance
        if setting.charges_fees and ask.previous is not None and 0 < chance < 1:
            # Every change of side would cost a fee, so it waits until the other side has all the trust.
            chance = float(ask.previous.is_current)
    return Assignment(chance, is_current=bool(generator(setting.seed, ask.round, _STREAM).random() < chance))
