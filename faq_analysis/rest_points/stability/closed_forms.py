"""The eigenvalues of the flows whose Jacobians are known exactly."""

import numpy as np

from faq_analysis.equations.flow import ABSENT
from faq_analysis.equations.rewards import ExpectedRewards, Play
from faq_analysis.rest_points.stability.differences import differenced_spectrum
from faq_analysis.rest_points.stability.leads import leads_at
from faq_analysis.rest_points.stability.spectrum import (
    SLOWEST,
    Spectrum,
    free_actions,
    spectrum_of,
    with_invaders,
)
from faq_analysis.theory.vector_fields.base import PolicyField
from faq_analysis.theory.vector_fields.learners import ResponseField, SoftmaxGradientField
from faq_analysis.theory.vector_fields.replicator import ReplicatorField
from faq_env.support.arrays import Floats


def spectrum_at(field: PolicyField, logits: Floats, symmetric: bool = False) -> Spectrum:
    """The eigenvalues on the simplex at a rest point, or with `symmetric` those in one population."""
    rewards, copies = field.rewards, field.rewards.game.players if symmetric else 1
    if isinstance(field, ReplicatorField):
        gain, decay = field.gain_and_decay()
        if not decay.any():
            return _of_selection(rewards, rewards.at(logits), gain, copies)
        return _in_logits(rewards, rewards.at(logits), gain, decay, copies)
    if isinstance(field, ResponseField):
        # At rest, the logits of a response change as ReplicatorEntropy's do.
        rate = field.per_action("rate")
        return _in_logits(rewards, rewards.at(logits), rate / field.temperatures, rate, copies)
    if isinstance(field, SoftmaxGradientField):
        return _of_softmax_gradient(field, logits, copies)
    return differenced_spectrum(field, field.layout.softmax(logits), copies)


def _in_logits(rewards: ExpectedRewards, play: Play, gain: Floats, decay: Floats, copies: int) -> Spectrum:
    jacobian = gain[:, None] * play.slopes - np.diag(decay)
    free, likeliest = free_actions(rewards.layout, play.policies)
    return spectrum_of((jacobian[free] - jacobian[likeliest])[:, free], decay[free], copies)


def _of_selection(rewards: ExpectedRewards, play: Play, gain: Floats, copies: int) -> Spectrum:
    leads = leads_at(rewards, play)
    free, _ = free_actions(rewards.layout, play.policies)
    played, unplayed = free[play.policies[free] > 0], free[play.policies[free] == 0]
    jacobian, rates = gain[:, None] * leads.slopes, gain * leads.stakes
    on_face = spectrum_of(jacobian[played][:, played], rates[played], copies)
    # An action that is not played invades at the rate of its lead.
    invasions = (gain * leads.sizes)[unplayed[: len(unplayed) // copies]]
    return with_invaders(on_face, invasions, leads.signs[unplayed])


def _of_softmax_gradient(field: SoftmaxGradientField, logits: Floats, copies: int) -> Spectrum:
    rewards, play, entropy = field.rewards, field.rewards.at(logits), field.temperatures
    free, _ = free_actions(field.layout, play.policies)
    free, unplayed = free[logits[free] > ABSENT / 2], free[logits[free] < ABSENT / 2]
    leads = leads_at(rewards, play)
    # The Jacobian is coupling · covariance · slopes. In this order, which has the same eigenvalues, each
    # row carries the factor x_i of its own action.
    same_player, policies = rewards.same_player[free][:, free], np.maximum(play.policies[free], SLOWEST)
    coupling, identity = np.eye(len(free)) + same_player, np.eye(len(free))
    change = (identity - same_player * policies) @ (leads.slopes - np.diag(entropy))[free][:, free] @ coupling
    speeds = field.per_action("rate")[free] * policies
    scale = np.where(entropy > 0, entropy, leads.stakes)
    on_face = spectrum_of(speeds[:, None] * change, speeds * scale[free], copies)
    # An action that is not played moves as x_i² times its advantage, so its eigenvalue is 0.
    signs = np.where(entropy > 0, 1, leads.signs)[unplayed]
    return with_invaders(on_face, np.zeros(len(unplayed) // copies), signs)
