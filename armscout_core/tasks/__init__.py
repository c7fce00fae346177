"""What an agent observes and does, where its targets lie, and when it has reached one."""
