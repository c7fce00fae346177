"""The controller node, and each of its topics, services and actions."""
