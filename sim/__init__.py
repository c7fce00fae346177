"""MuJoCo plants, Gymnasium environments, stand-ins for drivers, and their nodes.

All but the nodes import each other relatively, because they are also loaded as `armscout._sim`.
"""
