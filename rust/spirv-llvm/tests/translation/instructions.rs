//! Every instruction builds for both targets, for each of its types. On the CPU it gives the same
//! bits in a vector as alone, and the PTX does what the instruction asks.

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use crate::sheet::{Sheet, kernel};
use crate::tools::{Line, Program, address, assemble, memory, object, ptx, ptx_for};

const INTEGERS: &[&str] = &["i8", "i16", "i32", "i64"];
const FLOATS: &[&str] = &["f16", "f32", "f64"];

/// Each form with each of its names for `@`, and each of the types for `#`. A sheet has one form,
/// since a large kernel would get no vector copy.
fn sheets(types: &[&str], forms: &[(&str, &str)]) -> Vec<Sheet> {
    let sheet = |(form, names): &(&str, &str)| {
        let mut sheet = Sheet::default();
        for name in names.split_whitespace() {
            for ty in types {
                sheet.keep(&form.replace('@', name).replace('#', ty));
            }
        }
        sheet
    };
    forms.iter().map(sheet).collect()
}

fn builds(types: &[&str], forms: &[(&str, &str)]) {
    for sheet in sheets(types, forms) {
        let spirv = assemble(&sheet.text());
        object(&spirv)
            .and_then(|_| ptx_for(&spirv, 70))
            .unwrap_or_else(|error| panic!("{error}"));
    }
}

/// Runs 16 items on random bits, first together and then one at a time. Floats are finite, since
/// which NaN an operation passes on is not defined.
fn agrees(types: &[&str], forms: &[(&str, &str)]) {
    for (sheet, form) in sheets(types, forms).iter().zip(forms) {
        let (text, share, mut random) = (sheet.text(), sheet.bytes(), StdRng::seed_from_u64(1));
        assert!(!ptx(&text).contains(".extern .func"), "{form:?}");
        let (program, mut memory) = (Program::new(&text), memory(16 * share));
        memory.fill_with(|| {
            Line(std::array::from_fn(|at| match at % 2 {
                0 => random.random(),
                _ => random.random_range(0x3c..0x44) | random.random::<u8>() & 0x80,
            }))
        });
        let (before, start) = (memory.clone(), address(&mut memory));
        program.run("sheet", &[start, share as u64], [1; 3], [16, 1, 1]);
        let together = memory.clone();
        memory.copy_from_slice(&before);
        for item in 0..16 {
            program.run("sheet", &[start + (item * share) as u64, 0], [1; 3], [1; 3]);
        }
        assert!(memory == together && together != before, "{form:?}");
    }
}

#[test]
fn integer_instructions_agree() {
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
        ("# ConvertFToS @:-7.5", "f16 f32 f64"),
        ("# ConvertFToU @:7.5", "f16 f32 f64"),
        ("# @ %memory", "ConvertPtrToU"),
        ("bytes @ #:?", "ConvertUToPtr"),
    ];
    agrees(INTEGERS, &forms);
}

#[test]
fn floating_point_instructions_agree() {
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
    agrees(FLOATS, &forms);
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
    builds(&INTEGERS[1..], &integers);
    let floats = [
        (
            "# Atomic@ *# i32:1 i32:0 #:?",
            "FAddEXT FMinEXT FMaxEXT Exchange",
        ),
        ("# Atomic@ *# i32:0 i32:0 #:?", "FAddEXT FMinEXT"),
    ];
    builds(FLOATS, &floats);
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
    builds(&["i8", "i64", "f16", "f64"], &shuffles);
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
    builds(&["i8", "i64"], &integers);
    let floats = [("# Group@ i32:2 ExclusiveScan #:?", "FAdd FMulKHR FMin FMax")];
    builds(&["f16", "f64"], &floats);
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
    builds(&["i32:2", "i32:3"], &votes);
}

#[test]
fn vector_instructions_agree() {
    let lines = [
        "f32x4 FAdd f32x4:? f32x4:?",
        "f32x4 VectorTimesScalar f32x4:? f32:?",
        "f32x4 Select boolx4:? f32x4:? f32x4:?",
        "f32x4 select f32x4:? f32x4:? i32x4:?",
        "f32x4 fract f32x4:? *f32x4",
        "f32x4 VectorShuffle f32x4:? f32x4:? 7 0 4294967295 2",
        "f32x4 VectorInsertDynamic f32x4:? f32:? i32:?",
        "f32x4 CompositeInsert f32:? f32x4:? 2",
        "f32x4 vloadn i64:1 *f32 4",
        "void vstoren f32x4:? i64:1 *f32",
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
        "f32x4 cross f32x4:? f32x4:?",
        "f32x4 normalize f32x4:?",
        "f32 fast_length f32x4:?",
        "f32x4 shuffle2 f32x4:? f32x4:? i32x4:?",
        "f32x4 vloada_halfn i64:1 *f16 4",
        "void vstore_halfn_r f32x4:? i64:1 *f16 RTZ",
    ];
    agrees(&[""], &lines.map(|line| (line, "once")));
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
fn an_access_is_no_wider_than_its_alignment() {
    let ptx = ptx(&kernel(&[
        "f64 Load *f64 Aligned 2",
        "- Store *i32 i32:? Volatile",
    ]));
    let (ptx, _) = ptx.split_once("ret;").unwrap();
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

#[test]
fn the_ptx_has_no_16_bit_negation_which_nvidia_s_assembler_gets_wrong() {
    let ptx = ptx(&kernel(&[
        "i16 SNegate i16:?",
        "i16 s_abs i16:?",
        "i8 s_abs i8:?",
    ]));
    assert!(ptx.contains("neg.s32") && ptx.contains("abs.s32"), "{ptx}");
    assert!(
        !ptx.contains("neg.s16") && !ptx.contains("abs.s16"),
        "{ptx}"
    );
}
