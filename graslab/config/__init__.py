"""The YAML schema of a config, and the files that come with graslab."""
