"""Learning rules, agents, the compiled simulator and recordings."""

from faq_agents.agents.agent import Agent
from faq_agents.agents.named_agents import (
    AllActionsAgent,
    CrossAgent,
    EWAAgent,
    FAQAgent,
    FictitiousPlayAgent,
    HedgeAgent,
    PolicyGradientAgent,
    QLearningAgent,
    RegretMatchingAgent,
    RepeatedUpdateAgent,
    WoLFPHCAgent,
)
from faq_agents.agents.training import train
from faq_agents.identity.stored import StoredRule
from faq_agents.recordings.recorder import Recorder
from faq_agents.recordings.recording import Recording
from faq_agents.rules.base import LearningRule
from faq_agents.rules.exploration import best_response, softmax
from faq_agents.rules.hindsight_family import EWA, FictitiousPlay, Hedge, RegretMatching
from faq_agents.rules.policy_family import Cross, FixedStrategy, PolicyGradient, WoLFPHC
from faq_agents.rules.q_family import FAQ, AllActions, QLearning, RepeatedUpdate, Rule
from faq_agents.rules.schedules import Schedule
from faq_agents.runs.start_sets import grid_starts, random_starts
from faq_agents.runs.starts import initial_q_values
from faq_agents.runs.steps import log_records
from faq_agents.simulator.legs import Interrupted
from faq_agents.simulator.simulation import resume, simulate

__all__ = [
    "EWA",
    "FAQ",
    "Agent",
    "AllActions",
    "AllActionsAgent",
    "Cross",
    "CrossAgent",
    "EWAAgent",
    "FAQAgent",
    "FictitiousPlay",
    "FictitiousPlayAgent",
    "FixedStrategy",
    "Hedge",
    "HedgeAgent",
    "Interrupted",
    "LearningRule",
    "PolicyGradient",
    "PolicyGradientAgent",
    "QLearning",
    "QLearningAgent",
    "Recorder",
    "Recording",
    "RegretMatching",
    "RegretMatchingAgent",
    "RepeatedUpdate",
    "RepeatedUpdateAgent",
    "Rule",
    "Schedule",
    "StoredRule",
    "WoLFPHC",
    "WoLFPHCAgent",
    "best_response",
    "grid_starts",
    "initial_q_values",
    "log_records",
    "random_starts",
    "resume",
    "simulate",
    "softmax",
    "train",
]
