"""The safety law, with one file for each limit. It knows an arm and its damage, but no task or agent."""
