# Our additions to `liberty-paper`.
jaco-*:
  hindsight_weight: 0.3
  hindsight_until: 0.9
fetch-push:
  aligned_frame: object
  mirror: true
  hindsight_weight: 0.3
fetch-pick-and-place:
  aligned_frame: object
  mirror: true
  hindsight_weight: 0.3
  start_in_hand: 0.3
fetch-slide:
  aligned_frame: goal
  mirror: true
  hindsight_weight: 1
  hindsight_until: 1
  hindsight_goal: final
