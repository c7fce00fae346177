"""Rigs for graphs of real processes. They need rclpy."""
