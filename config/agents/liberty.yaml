# Our additions to `liberty-paper`.
all tasks:
  unpaid_reward: true  # it does nothing where every step is paid
Hopper-*:
  gae_lambda: 0.98
Ant-v5:
  first_inputs: 27  # its angles and velocities, without the 78 contact forces
  initial_std: 0.4
  learning_rate: 0.0005
  gamma: 0.98
  gae_lambda: 0.9
  activation: elu
ALE/*:
  unpaid_reward: false  # a score is paid when it is earned, as a goal is
fetch-*:
  unpaid_reward: false
jaco-button:
  unpaid_reward: false
mountain-car:
  unpaid_reward: false
jaco-re*: &reaching
  unpaid_reward: false
  aligned_frame: joints
  hindsight_weight: 0.3
  hindsight_until: 0.9
reach: *reaching
fetch-push: &pushing
  unpaid_reward: false
  aligned_frame: object
  mirror: true
  hindsight_weight: 0.3
jaco-push: *pushing
fetch-pick-and-place:
  aligned_frame: object
  mirror: true
  hindsight_weight: 0.3
  hindsight_until: 1
  start_in_hand: 0.25
  start_under_hand: 0.2
fetch-slide:
  aligned_frame: goal
  mirror: true
  hindsight_weight: 1
  hindsight_until: 1
  hindsight_goal: final
  contact_speed: 0.45  # policies that push stay under it by themselves
  epochs: 6
  entropy_weight: 0.005  # or with more epochs the noise fades before far goals are reached
with reward_topic:  # these rest on a target
  aligned_frame: none
  mirror: false
  hindsight_weight: 0
