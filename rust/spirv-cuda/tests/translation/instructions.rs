//! Every instruction yields source that NVRTC takes, for each of its types, and the PTX does what
//! the instruction asks.

use oneapi_nvrtc::Target;

use crate::sheet::{Sheet, kernel};
use crate::tools::{compile, ptx};

const INTEGERS: &[&str] = &["i8", "i16", "i32", "i64"];
const FLOATS: &[&str] = &["f16", "f32", "f64"];

/// Compiles each form with each of its names for `@`, and each of the types for `#`.
fn builds(types: &[&str], forms: &[(&str, &str)], target: Target) {
    let mut sheet = Sheet::default();
    for (form, names) in forms {
        for name in names.split_whitespace() {
            for ty in types {
                sheet.keep(&form.replace('@', name).replace('#', ty));
            }
        }
    }
    assert!(!compile(&sheet.text(), target).is_empty());
}

#[test]
fn integer_instructions_build() {
    let forms = [
        (
            "# @ #:?",
            "SNegate Not BitCount BitReverse CopyObject clz ctz popcount s_abs u_abs",
        ),
        (
            "# @ #:? #:?",
            "IAdd ISub IMul UDiv SDiv UMod SRem SMod BitwiseAnd BitwiseOr BitwiseXor",
        ),
        (
            "# @ #:? #:?",
            "ShiftLeftLogical ShiftRightLogical ShiftRightArithmetic rotate",
        ),
        (
            "# s_@ #:? #:?",
            "abs_diff min max add_sat sub_sat hadd rhadd mul_hi mul24",
        ),
        (
            "# u_@ #:? #:?",
            "abs_diff min max add_sat sub_sat hadd rhadd mul_hi mul24",
        ),
        (
            "# @ #:? #:? #:?",
            "s_clamp u_clamp s_mad_hi u_mad_hi s_mad24 u_mad24 select bitselect",
        ),
        (
            "bool @ #:? #:?",
            "IEqual INotEqual UGreaterThan ULessThanEqual SGreaterThan",
        ),
        ("@ ConvertSToF #:?", "f16 f32 f64"),
        ("@ ConvertUToF #:?", "f16 f32 f64"),
        ("# ConvertFToS @:?", "f16 f32 f64"),
        ("# ConvertFToU @:?", "f16 f32 f64"),
        ("# @ %memory", "ConvertPtrToU"),
        ("bytes @ #:?", "ConvertUToPtr"),
    ];
    builds(INTEGERS, &forms, Target::Ptx(75));
}

#[test]
fn floating_point_instructions_build() {
    let forms = [
        (
            "# @ #:?",
            "FNegate acos acosh acospi asin asinh asinpi atan atanh atanpi cbrt ceil cos",
        ),
        (
            "# @ #:?",
            "cosh cospi erf erfc exp exp2 exp10 expm1 fabs floor lgamma log log2 log10",
        ),
        (
            "# @ #:?",
            "log1p logb rint round rsqrt sin sinh sinpi sqrt tan tanh tanpi tgamma trunc",
        ),
        (
            "# @ #:?",
            "degrees radians sign native_exp native_recip half_sqrt",
        ),
        (
            "# @ #:? #:?",
            "FAdd FSub FMul FDiv FRem FMod atan2 atan2pi copysign fdim fmax fmin fmod",
        ),
        (
            "# @ #:? #:?",
            "hypot maxmag minmag nextafter pow powr remainder step native_divide",
        ),
        ("# @ #:? #:?", "fmax_common fmin_common"),
        ("# @ #:? #:? #:?", "fma mad fclamp mix smoothstep bitselect"),
        ("# @ #:? i32:?", "ldexp pown rootn"),
        ("# @ #:? *#", "fract modf sincos"),
        ("# @ #:? *i32", "frexp"),
        ("# @ #:? #:? *i32", "remquo"),
        ("# @ i32:?", "nan"),
        ("i32 @ #:?", "ilogb"),
        ("# FConvert @:?", "f16 f32 f64"),
        ("# @ bool:? #:? #:?", "Select"),
        ("bool @ #:?", "IsNan IsInf IsFinite IsNormal SignBitSet"),
        (
            "bool @ #:? #:?",
            "FOrdEqual FOrdNotEqual FOrdGreaterThan FUnordEqual Unordered",
        ),
    ];
    builds(FLOATS, &forms, Target::Ptx(75));
}

#[test]
fn atomics_build_at_both_scopes() {
    let integers = [
        (
            "# Atomic@ *# i32:1 i32:0 #:?",
            "IAdd ISub And Or Xor SMin UMin SMax UMax Exchange",
        ),
        (
            "# Atomic@ *# i32:0 i32:16 #:?",
            "IAdd SMin UMax Xor Exchange",
        ),
        ("# Atomic@ *# i32:2 i32:8", "Load IIncrement IDecrement"),
        (
            "# AtomicCompareExchange *# i32:@ i32:0 i32:0 #:? #:?",
            "0 1",
        ),
        ("- Atomic@ *# i32:1 i32:4 #:?", "Store"),
    ];
    builds(&INTEGERS[1..], &integers, Target::Cubin(75));
    let floats = [
        (
            "# Atomic@ *# i32:1 i32:0 #:?",
            "FAddEXT FMinEXT FMaxEXT Exchange",
        ),
        ("# Atomic@ *# i32:0 i32:0 #:?", "FAddEXT FMinEXT"),
    ];
    builds(FLOATS, &floats, Target::Cubin(75));
}

#[test]
fn group_instructions_build() {
    let shuffles = [
        ("# Subgroup@INTEL #:? i32:?", "Shuffle ShuffleXor"),
        ("# Subgroup@INTEL #:? #:? i32:?", "ShuffleUp ShuffleDown"),
        (
            "# GroupNonUniform@ i32:3 #:? i32:?",
            "Broadcast Shuffle ShuffleXor ShuffleUp ShuffleDown",
        ),
        ("# GroupNonUniform@ i32:3 #:?", "BroadcastFirst"),
        ("bool GroupNonUniform@ i32:3 #:?", "AllEqual"),
        ("# GroupBroadcast i32:2 #:? @:?", "i32 i64x3"),
    ];
    builds(&["i8", "i64", "f16", "f64"], &shuffles, Target::Ptx(75));
    let integers = [
        (
            "# Group@ i32:3 Reduce #:?",
            "IAdd IMulKHR UMin UMax SMin SMax NonUniformBitwiseAnd",
        ),
        (
            "# GroupIAdd i32:2 @ #:?",
            "Reduce InclusiveScan ExclusiveScan",
        ),
    ];
    builds(&["i8", "i64"], &integers, Target::Ptx(75));
    let floats = [("# Group@ i32:2 ExclusiveScan #:?", "FAdd FMulKHR FMin FMax")];
    builds(&["f16", "f64"], &floats, Target::Ptx(75));
    let votes = [
        ("bool Group@ # bool:?", "All Any"),
        ("bool GroupNonUniform@ i32:3", "Elect"),
        (
            "bool GroupNonUniform@ i32:3 Reduce bool:?",
            "LogicalAnd LogicalXor",
        ),
        ("i32x4 GroupNonUniform@ i32:3 bool:?", "Ballot"),
        ("- @ # i32:1 i32:528", "ControlBarrier"),
        ("- @ # i32:528", "MemoryBarrier"),
    ];
    builds(&["i32:2", "i32:3"], &votes, Target::Cubin(75));
}

#[test]
fn vector_instructions_build() {
    let lines = [
        "f32x4 FAdd f32x4:? f32x4:?",
        "f32x4 VectorTimesScalar f32x4:? f32:?",
        "f32x4 Select boolx4:? f32x4:? f32x4:?",
        "f32x4 select f32x4:? f32x4:? i32x4:?",
        "f32x4 fract f32x4:? *f32x4",
        "f32x4 VectorShuffle f32x4:? f32x4:? 7 0 4294967295 2",
        "f32x4 VectorInsertDynamic f32x4:? f32:? i32:?",
        "f32x4 CompositeInsert f32:? f32x4:? 2",
        "f32x4 vloadn i64:? *f32 4",
        "void vstoren f32x4:? i64:? *f32",
        "f32 VectorExtractDynamic f32x4:? i32:?",
        "f32 Dot f32x4:? f32x4:?",
        "i32x4 Bitcast f32x4:?",
        "i64x3 CompositeConstruct i64:? i64:1 i64:?",
        "boolx4 SLessThan i32x4:? i32x4:?",
        "bool Any boolx4:?",
        "bool All boolx4:?",
        "pair IAddCarry i64:? i64:?",
        "pair ISubBorrow i64:? i64:?",
        "pair SMulExtended i64:? i64:?",
        "i64 PtrDiff *f32 *f32",
    ];
    assert!(!compile(&kernel(&lines), Target::Cubin(75)).is_empty());
}

#[test]
fn a_product_and_a_sum_are_fused_only_when_asked() {
    let mut sheet = Sheet::default();
    let product = sheet.add("f32 FMul f32:? f32:?");
    sheet.keep(&format!("f32 FAdd {product} f32:?"));
    let apart = ptx(&sheet.text());
    // Without `.rn`, the assembler would still be free to fuse them.
    assert!(apart.contains("mul.rn.f32") && apart.contains("add.rn.f32") && !apart.contains("fma"));
    assert!(ptx(&kernel(&["f32 fma f32:? f32:? f32:?"])).contains("fma.rn.f32"));
}

#[test]
fn a_conversion_rounds_once_and_in_the_direction_asked() {
    let mut sheet = Sheet::default();
    sheet.keep("f16 FConvert f64:?");
    sheet.keep("i16 ConvertFToS f32:?");
    for (line, mode) in [
        ("f32 FConvert f64:?", "RTZ"),
        ("f64 ConvertSToF i64:?", "RTP"),
        ("i64 ConvertFToU f64:?", "RTN"),
    ] {
        let result = sheet.keep(line);
        sheet.decorations += &format!("OpDecorate {result} FPRoundingMode {mode}\n");
    }
    let ptx = ptx(&sheet.text());
    for conversion in [
        "cvt.rn.f16.f64",
        "cvt.rz.f32.f64",
        "cvt.rp.f64.s64",
        "cvt.rzi.s32.f32",
        "cvt.rmi.f64.f64",
        "cvt.rzi.u64.f64",
    ] {
        assert!(ptx.contains(conversion), "{conversion}");
    }
}

#[test]
fn an_access_is_no_wider_than_its_alignment() {
    let ptx = ptx(&kernel(&[
        "f64 Load *f64 Aligned 2",
        "- Store *i32 i32:? Volatile",
    ]));
    assert_eq!(ptx.matches("ld.global.u16").count(), 4, "{ptx}");
    assert!(ptx.contains("st.volatile.global.u32"), "{ptx}");
}

#[test]
fn a_store_of_one_type_may_change_a_value_of_another() {
    let mut sheet = Sheet::default();
    let place = sheet.add("bytes PtrAccessChain %memory i64:?");
    let (integer, float) = (
        sheet.add("to_i32 CopyObject *i32"),
        sheet.add("to_f32 CopyObject *f32"),
    );
    let alias = sheet.add(&format!("to_f32 Bitcast {place}"));
    sheet.add(&format!("- Store {integer} i32:7"));
    sheet.add(&format!("- Store {alias} f32:1"));
    let again = sheet.add(&format!("i32 Load {integer}"));
    sheet.add(&format!("- Store {float} f32:2"));
    sheet.keep(&format!("i32 CopyObject {again}"));
    assert!(ptx(&sheet.text()).contains("ld.global.u32"));
}

#[test]
fn a_kernel_touches_no_memory_before_the_previous_grid_has_ended() {
    let ptx = ptx(&kernel(&["f32 FNegate f32:?"]));
    let place = |text| {
        ptx.find(text)
            .unwrap_or_else(|| panic!("no {text} in {ptx}"))
    };
    assert!(place("griddepcontrol.wait") < place("ld.global"));
    assert!(!ptx.contains(".nc."));
}
