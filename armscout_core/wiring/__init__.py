"""From a controller node's settings to its plain objects. The node and the in-process cell share it."""
