"""Settings schema, TOML persistence and command-line overrides."""
