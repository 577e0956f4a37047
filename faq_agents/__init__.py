"""Learning rules, agents, the compiled simulator and recordings."""

from faq_agents.agents.agent import Agent
from faq_agents.agents.named_agents import AllActionsAgent, FAQAgent, QLearningAgent, RepeatedUpdateAgent
from faq_agents.agents.training import train
from faq_agents.recordings.recorder import Recorder
from faq_agents.recordings.recording import Recording
from faq_agents.rules.q_family import FAQ, AllActions, QLearning, RepeatedUpdate, Rule
from faq_agents.rules.schedules import Schedule
from faq_agents.rules.stored import StoredRule
from faq_agents.runs.start_sets import grid_starts, random_starts
from faq_agents.runs.starts import initial_q_values
from faq_agents.runs.steps import log_records
from faq_agents.simulator.simulation import resume, simulate

__all__ = [
    "FAQ",
    "Agent",
    "AllActions",
    "AllActionsAgent",
    "FAQAgent",
    "QLearning",
    "QLearningAgent",
    "Recorder",
    "Recording",
    "RepeatedUpdate",
    "RepeatedUpdateAgent",
    "Rule",
    "Schedule",
    "StoredRule",
    "grid_starts",
    "initial_q_values",
    "log_records",
    "random_starts",
    "resume",
    "simulate",
    "train",
]
