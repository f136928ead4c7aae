"""The engine that runs a program, and the back ends that run its tasks."""
