from launch import Action


class DeclareLaunchArgument(Action):
    def __init__(self, name, *, default_value, description):
        self.name, self.default_value, self.description = name, default_value, description

    def execute(self, context):
        context.launch_configurations.setdefault(self.name, self.default_value)
        return []


class OpaqueFunction(Action):
    def __init__(self, *, function, args):
        self.function, self.args = function, args

    def execute(self, context):
        return self.function(context, *self.args)


class Shutdown(Action):
    pass
