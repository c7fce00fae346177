all tasks:
  action_levels: 3  # the EMU-Q paper ran DORA on discrete actions
