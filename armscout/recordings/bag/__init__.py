"""The rosbag formats: `reader.read_bag` and `writer.BagWriter`, and their parts."""
