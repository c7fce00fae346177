from dataclasses import dataclass

from launch import Action


@dataclass(kw_only=True)
class Node(Action):
    """Starts nothing."""

    package: str
    executable: str
    namespace: str | None = None
    parameters: list | None = None
    arguments: list | None = None
    additional_env: dict | None = None
    output: str = "log"
    on_exit: Action | None = None
