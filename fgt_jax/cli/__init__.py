"""The `fgt` command. Each subcommand defines its absl flags and calls one function of the package."""
