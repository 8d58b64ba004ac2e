# What a launch costs from Julia, end to end. The benchmark checks its own results.

const SAMPLES, SAMPLES_IO = mktemp()

redirect_stdout(() -> include("../../../benchmarks/launch/device.jl"), SAMPLES_IO)
close(SAMPLES_IO)
println("a launch: ", spread(read_samples(SAMPLES)["launch"]))
