"""What a plant is composed of: props, faults, and the flaws of its motors and sensors."""
