"""The networks, their optimiser, and the scaling of their inputs."""
