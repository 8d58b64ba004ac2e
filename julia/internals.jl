# Every name that this package takes from Julia although Julia does not make it public.
#
# Most are the compiler's, or are the one stage of a Base function that a device must take over, where
# a method of the public function would be ambiguous or would have to repeat Base's checks.
#
# Other files reach them only through this module, and a test checks that. So a new Julia that moves or
# drops one shows up here, and a stand-in goes here. The extensions for Statistics and Serialization
# keep those of their own packages.
module Internals

# Tasks, the event loop and the collector.
using Base: GC_Diff, aligned_sizeof, checktaskempty, format_bytes, gc_alloc_count, gc_num
using Base: iolock_begin, iolock_end, process_events, roottask, uv_ref, uv_unref, workqueue_for
using Base.Ryu: writefixed

# Loading packages, and their preferences.
using Base: PkgId, get_preferences, locate_package, package_callbacks, record_compiletime_preference
using Base: package_locks, require

# Inference, its intermediate code, and reflection on types and methods.
using Base: BitInteger64, BitSigned64, Experimental, IEEEFloat, InterpreterIP, JLOptions, Math
using Base: _uncompressed_ir, add_sum, allocatedinline, fieldindex, fill_to_length
using Base: generating_output, get_world_counter, has_free_typevars, invoke_in_world, isType
using Base: isbitsunion, isdispatchelem, isvatuple, maybeconstructor, print_array, show_backtrace
using Base: _methods_by_ftype, has_bottom_parameter, morespecific, rewrap_unionall
using Base: signature_type, specializations, uniontypes, unwrap_unionall, unwrapva, visit
using Base: UUID, delete_method, infer_return_type, typesof, uncompressed_ir
using Base.IRShow: IRShowConfig, LineInfoNode, append_scopes!, getdebugidx, lineinfo_disabled
using Base.IRShow: show_ir
using Core.Intrinsics: llvmcall
using Core: Argument, Binding, Box, Builtin, CodeInfo, CodeInstance, Const, DebugInfo, EnterNode
using Core: GotoIfNot, GotoNode, IntrinsicFunction, MethodInstance, MethodMatch, PhiCNode, PhiNode
using Core: PiNode, ReturnNode, SSAValue, SimpleVector, SlotNumber, Typeof
using Core: TypeofVararg, UpsilonNode, _apply_iterate, compilerbarrier, kwcall, memorynew
using Core: GeneratedFunctionStub, methodtable, svec, throw_methoderror
using Core.Compiler: AbstractInterpreter, CachedMethodTable, InferenceParams, InferenceResult
using Core.Compiler: InternalMethodTable, OptimizationParams, OverlayMethodTable
using Core.Compiler: SOURCE_MODE_NOT_REQUIRED, cache_owner, call_get_staged, findsup, get_ci_mi
using Core.Compiler: get_inference_cache, get_inference_world, is_nonoverlayed, isconstType
using Core.Compiler: may_discard_trees, method_table, specialize_method, typeinf_code, typeinf_ext
using Core.Compiler: AbsIntState, edge_matches_sv, frame_instance
using Core.Compiler: datatype_min_ninitialized, typeinf_ext_toplevel, widenconst

# The helpers inside Base that kernels replace or call.
using Base: AbstractArrayOrBroadcasted, Any32, BitInteger, BitUnsigned64, FastMath, ReshapedArray
using Base: _ntuple, _round_digits, _round_invstep, _round_invstepsqrt, _round_step, bit_ndigits0z
using Base: bitcast, dataids, datatype_alignment, exponent_bias, exponent_mask, inferencebarrier
using Base: mapreduce_first, mapreduce_impl, memcpy, memset, print_to_string, reindex, sign_mask
using Base: significand_bits, significand_mask, uabs, uinttype, unaliascopy
using Base.FastMath: fast_op, pow_fast, rem_fast, sincos_fast
using Base.Math: _hypot, cos_kernel, deg2rad_ext, sin_kernel
using Core: LLVMPtr
using LinearAlgebra: generic_norm2, generic_normp, normInf, normMinusInf
using Random: FloatInterval_64, rng_native_52

# The stages of array functions, where a device takes over or borrows a check.
using Base: LogicalIndex, MainInclude, RangeIndex, ReinterpretArray
using Base: ReshapedReinterpretArray, SCartesianIndex2, Slice, ViewIndex, _InitialValue, _all, _any
using Base: _bool, _extrema_rf, _indicesmightoverlap, _isdisjoint, _mapreducedim!, _maybe_reindex
using Base: _replace!, _rsearch, _search, _setindex_ra!, _show_nonempty, _to_subscript_indices
using Base: _trimmedindex, _unique_dims, _unsafe_getindex, _unsafe_setindex!, _which
using Base: _getindex, _reverse!, _setindex!, copymutable
using Base: accumulate_pairwise!, check_reducedims, check_writable, checkdims_perm
using Base: copyto_unaliased!, deepcopy_internal, display_error, donotdelete, first_index
using Base: index_ndims, index_shape, isgreater
using Base: mapreducedim!, memoryrefoffset, mightalias, mul_prod
using Base: promote_op, rdims, reduce_empty, reduce_first, reduced_indices, safe_tail
using Base: setindex_shape_check, show_vector, show_zero_dim, tls_world_age
using Base: __cat_offset!, _count, _findmax, _findmin, _mapreduce_dim, _sum, _typed_hcat
using Base: _typed_hvncat_dims, _typed_hvncat_shape, _typed_vcat, _unsafe_getindex!, hvncat_fill!
using Base: Generator, collect_similar, to_index
using Base: replace_in_print_matrix, showarg, udiv_int, unalias, unsafe_view, wrap
using Base.Broadcast: Unknown, _broadcast_getindex, broadcast_shape, combine_styles, result_join
using Base.Broadcast: check_broadcast_shape, combine_eltypes, materialize, newindex, throwdm
using Base.Iterators: Zip
using Base.PermutedDimsArrays: _copy!
using Base._RepeatInnerOuter: check, resolve
using Core: checked_dims
using LinearAlgebra: AdjOrTransAbsMat, BlasFloat, HermOrSym, StridedVecLike, StructuredMatrixStyle
using LinearAlgebra: UpperOrLowerTriangular, UpperOrUnitUpperTriangular, _diagm, _rdiv!
using LinearAlgebra: _rmul_or_fill!, copytri!, diagm_size, matmul_size_check, matprod, opnorm1
using LinearAlgebra: LowerOrUnitLowerTriangular, UnitUpperOrUnitLowerTriangular, _isbanded_impl
using LinearAlgebra: _hermitianpart!, _set_diag!, _trirdiv!, _triscale!, matprod_dest, opnormInf
using LinearAlgebra: BlasReal, QRPackedQ, _factorize, _ldiv!, _zeros, generic_lufact!, opnorm2
using LinearAlgebra: _mul!, fillband!
using LinearAlgebra.BLAS: vec_pointer_stride
using LinearAlgebra.LAPACK: lacpy!

end
