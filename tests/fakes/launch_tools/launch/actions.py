from launch import Action


class DeclareLaunchArgument(Action):
    """Gives an argument its default."""

    def __init__(self, name, *, default_value, description):
        self.name, self.default_value, self.description = name, default_value, description

    def execute(self, context):
        context.launch_configurations.setdefault(self.name, self.default_value)
        return []


class OpaqueFunction(Action):
    """Calls a function for further actions, once the arguments are known."""

    def __init__(self, *, function, args):
        self.function, self.args = function, args

    def execute(self, context):
        return self.function(context, *self.args)


class Shutdown(Action):
    """Ends the launch."""
