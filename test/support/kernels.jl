# Launching and compiling kernels in tests.

using oneAPIRs, Test

const DeviceVector{T} = oneDeviceVector{T, oneAPIRs.AS.CrossWorkgroup}

"The SPIR-V of a call."
spirv_of(@nospecialize(signature::Type{<:Tuple}); float64::Bool = true) = oneAPIRs.Compiler.compile(
    signature,
    float64,
).spirv

signature_of(@nospecialize(values...)) = Tuple{
    Any[Core.Typeof(kernel_convert(value)) for value in values]...
}

"Launch a kernel and wait for it."
function run_kernel(f, arguments...; items = 1, groups = 1)
    @oneapi items = items groups = groups f(arguments...)
    return synchronize()
end

"Run a kernel whose first argument is a copy of `initial`, and return what it leaves there."
function result_of(f, initial::Array, arguments...; shape...)
    out = oneArray(initial)
    run_kernel(f, out, arguments...; shape...)
    return Array(out)
end

"What `f` throws, or `nothing`."
function thrown_by(@nospecialize(f), @nospecialize(arguments...))
    try
        f(arguments...)
    catch exception
        return exception
    end
    return nothing
end

"What `f` prints to `stdout`."
function printed_by(f)
    return mktemp() do path, file
        redirect_stdout(f, file)
        flush(file)
        return read(path, String)
    end
end

has_float64() = device().has_float64

"The float types of the current device."
float_types() = has_float64() ? (Float16, Float32, Float64) : (Float16, Float32)
