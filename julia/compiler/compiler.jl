# From a Julia method to SPIR-V. Julia infers and optimises the kernel, the files here write the
# result out flat, and rust/compiler does the rest.
#
# Nothing here is specialised on a user's types, so all of it is compiled when the package is.
module Compiler

using Base.StackTraces: StackFrame

using ..Internals: CodeInfo, CodeInstance, Internals, LLVMPtr, MethodInstance
using ..oneL0: ZePtr
using ..Runtime: @checked, @query, MemoryHandle, Parameter, RecordFormat, register_exception!
using ..Runtime: device, oneDevice, register_format!, take_string
using ..Device: AS, AnyPointer, CFormat, C_CONVERSION, DEVICE_METHODS, Literal, SoftFloat64
using ..Device: heap_string, intrinsic

export KernelException, @device_code, @device_code_lowered, @device_code_typed
export @device_code_warntype, @device_code_spirv
public InvalidIRError, KernelError, code_spirv, code_typed, code_warntype, return_type

include("interpreter.jl")
include("body.jl")
include("types.jl")
include("calls.jl")
include("unions.jl")
include("emulation.jl")
include("throws.jl")
include("writer.jl")
include("arguments.jl")
include("traces.jl")
include("refusals.jl")
include("exceptions.jl")
include("output.jl")
include("kernel.jl")
include("listings.jl")
include("reflection.jl")

end
