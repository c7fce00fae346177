"""Reading and writing recordings. A reader gives a `Recording`. Only the two nodes need ROS."""
