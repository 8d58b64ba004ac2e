# A workload that fills the extension's image. As in the package's own, nothing runs on a device.

module Workload

using KernelAbstractions: @Const, @index, @kernel, @localmem, @synchronize
using oneAPIRs: AS, Internals, oneArray, oneDeviceArray, oneL0
using oneAPIRs.Compiler: precompile_kernel
using oneAPIRs.Runtime: oneDevice
using ..KernelAbstractionsExt: Plan, make_plan, oneAPIBackend, template

@kernel function shift!(y, @Const(x))
    i, item = @index(Global, Cartesian), @index(Local, Linear)
    tile = @localmem Float32 (64,)
    tile[item] = x[i]
    @synchronize
    y[@index(Global, Linear)] = tile[1]
end

launch(kernel, a::oneArray) = kernel(a, a; ndrange = size(a))

context_type(::Type{Plan{C}}) where {C} = C

if Internals.generating_output()
    for N in 1:3, kernel in (shift!(oneAPIBackend()), shift!(oneAPIBackend(), 64))
        precompile(launch, (typeof(kernel), oneArray{Float32, N, oneL0.DeviceBuffer}))
        plan = Internals.promote_op(
            make_plan,
            typeof(template(kernel)),
            Dims{N},
            Nothing,
            oneDevice,
            Int,
        )
        array = oneDeviceArray{Float32, N, AS.CrossWorkgroup}
        precompile_kernel(Tuple{typeof(kernel.f), context_type(plan), array, array})
    end
end

end
