# No other module calls this one. The build compiles only those that have such a file.
