# The manual's halo exchange, over two ranks on this machine.

using oneAPIRs, Test

include("../support/optional.jl")

if has_packages("MPI")
    using MPI: mpiexec

    page = read(joinpath(pkgdir(oneAPIRs), "docs", "distributed.md"), String)
    program = match(r"^```jl\n(# mpiexec.*?)^```"ms, page)[1]
    # The CPU's memory is the host's, so there any MPI can also take the device's address.
    by_address = replace(
        program,
        "oneL0.HostBuffer" => "oneL0.DeviceBuffer",
        r"unsafe_wrap\(Array, (\w+)\)" =>
            s"MPI.Buffer(Ptr{Float32}(UInt(pointer(\1))), 64, MPI.Datatype(Float32))",
    )
    exchanges(code) = success(pipeline(
        `$(mpiexec()) -n 2 $(Base.julia_cmd()) -e $code`;
        stdout,
        stderr,
    ))
    @test exchanges(program)
    @test exchanges(by_address) skip = !device().is_cpu
end
