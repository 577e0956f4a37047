"""The rules in JAX. Players that are alike share arrays (player, action, run).

With `short_cut`, a player with two actions gets the formula for two.
"""

from dataclasses import dataclass

import jax
import jax.numpy as jnp
import numpy as np

import faq_agents as ours

Slots = tuple[jax.Array, ...]

STEP_SIZES = {
    ours.QLearning: lambda rule, x: rule.alpha,
    ours.AllActions: lambda rule, x: rule.alpha,
    ours.FAQ: lambda rule, x: rule.alpha * jnp.minimum(rule.beta / x, 1),
    ours.RepeatedUpdate: lambda rule, x: -jnp.expm1(np.log1p(-rule.alpha) / x),
}


@dataclass(frozen=True)
class RothErev(ours.LearningRule):
    """A user's own rule, as the manual writes it."""

    forgetting: float = 1e-4

    slots = ("propensities",)

    def start(self, policy):
        return policy / self.forgetting

    def policy(self, propensities):
        return propensities / propensities.sum()

    def update(self, propensities, played, reward):
        return (1 - self.forgetting) * propensities + played * reward


def total(values: jax.Array) -> jax.Array:
    return values.sum(axis=1, keepdims=True)


def two_actions(first: jax.Array) -> jax.Array:
    return jnp.stack([first, 1 - first], axis=1)


def softmax(logits: jax.Array, short_cut: bool) -> jax.Array:
    if short_cut and logits.shape[1] == 2:
        return two_actions(1 / (1 + jnp.exp(logits[:, 1] - logits[:, 0])))
    weights = jnp.exp(logits - logits.max(axis=1, keepdims=True))
    return weights / total(weights)


def best_response(values: jax.Array, short_cut: bool) -> jax.Array:
    if short_cut and values.shape[1] == 2:
        return two_actions(0.5 + 0.5 * jnp.sign(values[:, 0] - values[:, 1]))
    is_best = values == values.max(axis=1, keepdims=True)
    return is_best / total(is_best)


def policy_of(rule: ours.LearningRule, slots: Slots, short_cut: bool) -> jax.Array:
    first, actions = slots[0], slots[0].shape[1]
    match rule:
        case ours.Rule(epsilon=None) | ours.EWA():
            return softmax(first / rule.temperature, short_cut)
        case ours.Rule():
            return rule.epsilon / actions + (1 - rule.epsilon) * best_response(first, short_cut)
        case ours.Cross():
            return first
        case ours.PolicyGradient() | ours.Hedge():
            return softmax(first, short_cut)
        case ours.RegretMatching():
            weights = jnp.maximum(first, 0)
            return jnp.where(total(weights) > 0, weights / total(weights), 1 / actions)
        case ours.FictitiousPlay():
            return best_response(first, short_cut)
        case ours.WoLFPHC():
            return (1 - rule.epsilon) * slots[1] + rule.epsilon / actions
    return first / total(first)


def draw_action(policy: jax.Array, draw: jax.Array) -> jax.Array:
    action, below = jnp.zeros(draw.shape, int), 0.0
    for index in range(policy.shape[1] - 1):
        below += policy[:, index]
        action += draw >= below
    return action


def learn(rule: ours.LearningRule, slots: Slots, policy, action, reward, rewards, short_cut: bool) -> Slots:
    """`reward` is (player, 1, run), and `rewards` (player, action, run)."""
    first = slots[0]
    played = action[:, None] == jnp.arange(first.shape[1])[:, None]
    match rule:
        case ours.Rule():
            return learn_q_values(rule, slots, policy, action, played, reward, rewards, short_cut)
        case ours.Cross():
            low, high = rule.reward_range
            return (first + rule.alpha / (high - low) * (reward - low) * (played - first),)
        case ours.PolicyGradient():
            return (first + rule.alpha * reward * (played - policy),)
        case ours.Hedge():
            return (first + rule.alpha * rewards,)
        case ours.EWA():
            experience = rule.phi * (1 - rule.kappa) * slots[1] + 1
            reinforcement = jnp.where(played, 1, rule.delta) * rewards
            return (rule.phi * slots[1] * first + reinforcement) / experience, experience
        case ours.RegretMatching():
            return (first + rewards - reward,)
        case ours.FictitiousPlay():
            return (first + rewards,)
        case ours.WoLFPHC():
            q, strategy, average, visits = slots
            q += jnp.where(played, rule.alpha * (reward + rule.gamma * q.max(axis=1, keepdims=True) - q), 0)
            average += (strategy - average) / (visits + 1)
            delta = jnp.where(total(strategy * q) > total(average * q), rule.delta_win, rule.delta_lose)
            best = best_response(q, short_cut)
            given_up = jnp.where(best > 0, 0, jnp.minimum(strategy, delta / (q.shape[1] - 1)))
            return q, strategy - given_up + best * total(given_up), average, visits + 1
    return ((1 - rule.forgetting) * first + played * reward,)


def learn_q_values(rule, slots: Slots, policy, action, played, reward, rewards, short_cut: bool) -> Slots:
    step_size, (q, *lenient) = STEP_SIZES[type(rule)], slots
    if short_cut and q.shape[1] == 2 and not lenient and not rule.updates_all_actions:
        second = action == 1
        error = (
            reward[:, 0] + rule.gamma * jnp.maximum(q[:, 0], q[:, 1]) - jnp.where(second, q[:, 1], q[:, 0])
        )
        change = step_size(rule, jnp.where(second, policy[:, 1], policy[:, 0])) * error
        return (
            jnp.stack([q[:, 0] + jnp.where(second, 0, change), q[:, 1] + jnp.where(second, change, 0)], 1),
        )
    updated, reward = (True, rewards) if rule.updates_all_actions else (played, reward)
    if lenient:
        count, largest = lenient
        reward = jnp.where(updated, jnp.where(count == 0, reward, jnp.maximum(largest, reward)), largest)
        count += updated
        updated = count == rule.leniency
        lenient = [jnp.where(updated, 0, count), reward]
    error = reward + rule.gamma * q.max(axis=1, keepdims=True) - q
    return q + jnp.where(updated, step_size(rule, policy) * error, 0), *lenient
