# Runs the files test/<area>/*.jl, or those named in the arguments, after setting up what they need.
# `test/run --help` lists the options. The last line holds the totals.

include("support/runner/Runner.jl")

exit(Runner.main(ARGS))
