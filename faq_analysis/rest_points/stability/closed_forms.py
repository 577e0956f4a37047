"""The eigenvalues of the flows whose Jacobians are known exactly."""

import numpy as np

from faq_analysis.equations.flow import ABSENT
from faq_analysis.equations.rewards import ExpectedRewards, Play
from faq_analysis.rest_points.stability.differences import differenced_spectrum
from faq_analysis.rest_points.stability.spectrum import SLOWEST, ZERO, Spectrum, free_actions, spectrum_of
from faq_analysis.theory.vector_fields.base import PolicyField
from faq_analysis.theory.vector_fields.learners import ResponseField, SoftmaxGradientField
from faq_analysis.theory.vector_fields.replicator import ReplicatorField
from faq_env.support.arrays import Floats


def spectrum_at(field: PolicyField, logits: Floats, symmetric: bool = False) -> Spectrum:
    """The eigenvalues on the simplex at a rest point, or with `symmetric` those in one population."""
    rewards, copies = field.rewards, field.rewards.game.players if symmetric else 1
    if isinstance(field, ReplicatorField):
        return _in_logits(rewards, rewards.at(logits), *field.gain_and_decay(), copies)
    if isinstance(field, ResponseField):
        # At rest, the logits of a response change as ReplicatorEntropy's do.
        rate = field.per_action("rate")
        return _in_logits(rewards, rewards.at(logits), rate / field.temperatures, rate, copies)
    if isinstance(field, SoftmaxGradientField):
        return _of_softmax_gradient(field, logits, copies)
    return differenced_spectrum(field, field.layout.softmax(logits), copies)


def _in_logits(rewards: ExpectedRewards, play: Play, gain: Floats, decay: Floats, copies: int) -> Spectrum:
    jacobian, rates = gain[:, None] * play.slopes - np.diag(decay), decay
    if not decay.any():
        # An action that is not played invades at the rate of its advantage.
        jacobian += np.diag(np.where(play.policies == 0, gain * rewards.advantages(play), 0))
        rates = gain * _reward_scale(rewards)
    free, likeliest = free_actions(rewards.layout, play.policies)
    return spectrum_of((jacobian[free] - jacobian[likeliest])[:, free], rates[free], copies)


def _of_softmax_gradient(field: SoftmaxGradientField, logits: Floats, copies: int) -> Spectrum:
    rewards, play, entropy = field.rewards, field.rewards.at(logits), field.temperatures
    free, likeliest = free_actions(field.layout, play.policies)
    unplayed = free[logits[free] < ABSENT / 2]
    free, likeliest = free[logits[free] > ABSENT / 2], likeliest[logits[free] > ABSENT / 2]
    slopes = play.slopes - np.diag(entropy)
    # The Jacobian is coupling · covariance · slopes. In this order, which has the same eigenvalues, each
    # row carries the factor x_i of its own action.
    same_player, policies = rewards.same_player[free][:, free], np.maximum(play.policies[free], SLOWEST)
    coupling, identity = np.eye(len(free)) + same_player, np.eye(len(free))
    change = (identity - same_player * policies) @ (slopes[free] - slopes[likeliest])[:, free] @ coupling
    speeds = field.per_action("rate")[free] * policies
    scale = np.where(entropy > 0, entropy, _reward_scale(rewards))
    on_face = spectrum_of(speeds[:, None] * change, speeds * scale[free], copies)
    # An action that is not played moves as x_i² times its advantage, so its eigenvalue is 0.
    advantages = (rewards.advantages(play) / (ZERO * scale))[unplayed]
    stability = on_face.stability
    if (advantages > 1).any() or entropy[unplayed].any():
        stability = "unstable"
    elif stability == "stable" and (advantages >= -1).any():
        stability = "neutral"
    zeros = np.zeros(len(unplayed) // copies, np.complex128)
    return Spectrum(np.sort(np.concatenate([on_face.eigenvalues, zeros]))[::-1], stability)


def _reward_scale(rewards: ExpectedRewards) -> Floats:
    return np.where(rewards.spread > 0, rewards.spread, 1) / 10
