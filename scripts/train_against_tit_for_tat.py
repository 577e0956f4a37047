"""Stable-Baselines3's PPO learns to cooperate in the repeated dilemma, because tit-for-tat answers in kind.

It needs the `frameworks` extra.
"""

import gymnasium
import torch
from stable_baselines3 import PPO

import faq_env

ROUNDS = 4_096

game = faq_env.repeated("prisoners_dilemma", memory=1)
env = gymnasium.make("faq/MatrixGame-v0", game=game, opponents=["tit_for_tat"], one_hot=True, max_cycles=16)

# Defecting gains 2 now and loses 3 in the next round, so cooperation needs a gamma above 2/3.
model = PPO("MlpPolicy", env, gamma=0.9, learning_rate=1e-3, n_steps=256, n_epochs=4, seed=0, device="cpu")
model.learn(ROUNDS)

labels = game.observation_labels(0)
policy = model.policy.get_distribution(torch.eye(len(labels))).distribution.probs
for label, (cooperate, _) in zip(labels, policy.tolist(), strict=True):
    print(f"After {label} it cooperates with probability {cooperate:.3f}")
