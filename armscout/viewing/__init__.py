"""Pictures of an arm at work: in a window, in a video, and in RViz."""
