"""The protobuf schema of pipeline configs."""
