"""The field names and types of kinova_msgs (kinova-ros2 at b28f10b9), carried by standard types.

No registry has the package, and a new type needs a compiler. Put this folder's parent on PYTHONPATH.
"""
