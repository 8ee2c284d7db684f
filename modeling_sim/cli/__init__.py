"""The commands: the one place that joins `convert` and `modeling_sim`."""
