//! Instructions give the values that the specifications demand.

use crate::sheet::Sheet;
use crate::tools::{Program, address, memory};

/// The cases that do not hold. A case is a line of a sheet, ` = `, a value, and any decorations.
/// Values must have the same bits, but any NaN will do.
fn failures(cases: &str) -> Vec<&str> {
    let cases: Vec<&str> = cases.lines().map(str::trim).collect();
    let mut sheet = Sheet::default();
    for (index, case) in cases.iter().enumerate() {
        let (line, outcome) = case.split_once(" = ").unwrap();
        let mut outcome = outcome.split(", ");
        let (expected, ty) = (outcome.next().unwrap(), line.split(' ').next().unwrap());
        sheet.hides_constants = true;
        let result = sheet.add(line);
        sheet.hides_constants = false;
        sheet
            .decorations
            .extend(outcome.map(|what| format!("OpDecorate {result} {what}\n")));
        let holds = match (ty, ty.replace('f', "i")) {
            _ if expected == "nan" => format!("bool IsNan {result}"),
            ("bool", _) => format!("bool LogicalEqual {result} bool:{expected}"),
            (_, word) => {
                let bits = [result, format!("{ty}:{expected}")]
                    .map(|x| sheet.add(&format!("{word} Bitcast {x}")));
                format!("bool IEqual {}", bits.join(" "))
            }
        };
        let holds = sheet.add(&holds);
        let flag = sheet.add(&format!("i8 Select {holds} i8:1 i8:0"));
        let place = sheet.add(&format!(
            "bytes PtrAccessChain %memory i64:{}",
            index as isize - 128
        ));
        sheet.add(&format!("- Store {place} {flag}"));
    }
    let mut memory = memory(128 + sheet.bytes());
    Program::new(&sheet.text()).run("sheet", &[address(&mut memory) + 128, 0], [1; 3], [1; 3]);
    let failed = cases
        .into_iter()
        .zip(memory[0].0)
        .filter(|&(_, flag)| flag != 1);
    failed.map(|(case, _)| case).collect()
}

fn check(cases: &str) {
    assert_eq!(failures(cases), [""; 0]);
}

#[test]
fn a_wrong_value_is_noticed() {
    let cases = "i8 IAdd i8:1 i8:1 = 2\ni8 IAdd i8:1 i8:1 = 3";
    assert_eq!(failures(cases), ["i8 IAdd i8:1 i8:1 = 3"]);
}

#[test]
fn integers_wrap_at_every_width_and_take_their_sign_from_the_instruction() {
    check(
        "i8 IAdd i8:200 i8:100 = 44
        i8 ISub i8:1 i8:2 = 255
        i16 IMul i16:65535 i16:65535 = 1
        i32 IAdd i32:2147483647 i32:1 = -2147483648
        i64 IMul i64:-3 i64:6148914691236517205 = 1
        i64 SNegate i64:5 = -5
        i8 SDiv i8:-7 i8:2 = -3
        i8 UDiv i8:-7 i8:2 = 124
        i16 SRem i16:-7 i16:2 = -1
        i16 SMod i16:-7 i16:2 = 1
        i64 SMod i64:7 i64:-2 = -1
        i32 SMod i32:-6 i32:2 = 0
        i32 UMod i32:-7 i32:10 = 9
        i8 ShiftRightArithmetic i8:-128 i8:7 = -1
        i8 ShiftRightLogical i8:-128 i8:7 = 1
        i16 ShiftLeftLogical i16:-1 i16:15 = 32768
        i64 ShiftLeftLogical i64:1 i32:40 = 1099511627776
        i16 Not i16:1 = 65534
        i8 BitCount i8:-1 = 8
        i64 BitCount i64:-1 = 64
        bool SLessThan i8:-1 i8:0 = true
        bool ULessThan i8:-1 i8:0 = false
        bool SGreaterThanEqual i64:-1 i64:0 = false
        bool LogicalNotEqual bool:true bool:false = true
        i16 Select bool:false i16:1 i16:2 = 2",
    );
}

#[test]
fn opencl_s_integer_functions_know_their_width() {
    check(
        "i8 clz i8:1 = 7
        i16 clz i16:0 = 16
        i64 clz i64:1 = 63
        i8 ctz i8:0 = 8
        i32 ctz i32:48 = 4
        i64 ctz i64:0 = 64
        i8 rotate i8:129 i8:1 = 3
        i64 rotate i64:5 i64:64 = 5
        i8 s_abs i8:-128 = 128
        i8 s_abs_diff i8:-128 i8:127 = 255
        i8 s_min i8:-1 i8:1 = -1
        i8 u_min i8:-1 i8:1 = 1
        i32 s_clamp i32:-9 i32:-2 i32:2 = -2
        i8 s_add_sat i8:100 i8:100 = 127
        i64 s_add_sat i64:-9223372036854775807 i64:-9 = -9223372036854775808
        i32 u_add_sat i32:-1 i32:1 = -1
        i16 u_sub_sat i16:1 i16:2 = 0
        i32 s_sub_sat i32:2147483647 i32:-1 = 2147483647
        i8 s_hadd i8:-128 i8:-127 = -128
        i64 u_rhadd i64:-1 i64:-2 = -1
        i8 s_mul_hi i8:-128 i8:2 = -1
        i32 u_mul_hi i32:-1 i32:-1 = -2
        i16 s_upsample i8:-1 i8:254 = -2
        i8 bitselect i8:240 i8:15 i8:60 = 204",
    );
}

#[test]
fn conversions_extend_round_and_saturate_as_they_are_told() {
    check(
        "i64 SConvert i8:-2 = -2
        i64 UConvert i8:-2 = 254
        i8 UConvert i32:258 = 2
        i8 UConvert i32:258 = 255, SaturatedConversion
        i8 SConvert i32:-258 = -128, SaturatedConversion
        i8 SatConvertSToU i32:-1 = 0
        i32 SatConvertUToS i64:-1 = 2147483647
        f32 ConvertSToF i8:-2 = -2
        f64 ConvertUToF i8:-2 = 254
        i8 ConvertFToS f64:300 = 127, SaturatedConversion
        i32 ConvertFToU f32:-1 = 0, SaturatedConversion
        i32 ConvertFToS f32:nan = 0, SaturatedConversion
        i32 Bitcast f32:1 = 1065353216
        i16 Bitcast f16:-2 = 49152",
    );
}

#[test]
fn comparisons_treat_nan_as_unordered() {
    check(
        "bool FOrdEqual f32:nan f32:nan = false
        bool FOrdNotEqual f32:nan f32:1 = false
        bool FUnordNotEqual f32:nan f32:nan = true
        bool FUnordEqual f32:nan f32:1 = true
        bool FOrdLessThanEqual f32:nan f32:1 = false
        bool FUnordLessThan f32:nan f32:1 = true
        bool FUnordLessThan f32:1 f32:1 = false
        bool Ordered f32:1 f32:nan = false
        bool IsNan f32:nan = true
        bool SignBitSet f64:-0.0 = true
        f32 FNegate f32:2 = -2
        f64 copysign f64:2 f64:-0.0 = -2
        f32 nextafter f32:16777216 f32:0 = 16777215",
    );
}

#[test]
fn a_division_that_would_trap_does_not() {
    check(
        "i32 SDiv i32:-2147483648 i32:-1 = -2147483648
        i64 SRem i64:-9223372036854775808 i64:-1 = 0
        i64 UDiv i64:0 i64:0 = 0
        i8 s_mad_sat i8:100 i8:2 i8:-80 = 120
        i8 s_mad_sat i8:-100 i8:2 i8:1 = -128
        i64 u_mad_sat i64:-1 i64:1 i64:1 = -1",
    );
}

#[test]
fn a_float_is_rounded_once_and_in_the_direction_asked() {
    check(
        "f16 FConvert f64:1.00048828125000022204 = 1.0009765625
        f16 FConvert f64:1.00048828125 = 1
        f16 FConvert f64:1e10 = 65504, FPRoundingMode RTZ
        f16 FConvert f32:-1.0001 = -1.0009765625, FPRoundingMode RTN
        f32 FConvert f64:1e-60 = 0x1p-149, FPRoundingMode RTP
        f32 FConvert f64:-1e-60 = -0.0, FPRoundingMode RTP
        f32 ConvertUToF i32:-1 = 4294967040, FPRoundingMode RTZ
        f32 ConvertSToF i32:16777217 = 16777218, FPRoundingMode RTP
        f32 ConvertSToF i32:-16777217 = -16777218, FPRoundingMode RTN
        f16 ConvertSToF i64:2049 = 2048
        i32 ConvertFToS f32:-2.5 = -2, FPRoundingMode RTE
        i32 ConvertFToS f32:-2.5 = -3, FPRoundingMode RTN
        f16 fma f16:683 f16:3 f16:0x1p-14 = 2050",
    );
}

#[test]
fn the_functions_that_c_lacks_are_exact_at_their_special_points() {
    check(
        "f64 hypot f64:0x1.fffffffffffffp+1023 f64:0.1 = 0x1.fffffffffffffp+1023
        f32 hypot f32:0x3p-149 f32:0x4p-149 = 0x5p-149
        f32 hypot f32:nan f32:inf = inf
        f32 hypot f32:1 f32:nan = nan
        f32 sinpi f32:-0.0 = -0.0
        f32 sinpi f32:1 = 0
        f64 sinpi f64:-3 = -0.0
        f64 sinpi f64:1001.5 = -1
        f32 sinpi f32:inf = nan
        f32 cospi f32:0.5 = 0
        f32 cospi f32:1e30 = 1
        f64 cospi f64:-7 = -1
        f32 tanpi f32:0.5 = inf
        f32 tanpi f32:1 = -0.0
        f32 round f32:-2.5 = -3
        f32 round f32:0.49999997 = 0
        f32 FMod f32:-1 f32:3 = 2
        f32 FRem f32:-4 f32:3 = -1
        f32 fract f32:-1e-20 *f32 = 0.99999994
        f32 modf f32:-2 *f32 = -0.0
        f64 frexp f64:48 *i32 = 0.75
        f32 remquo f32:7 f32:2 *i32 = -1
        f32 rootn f32:-8 i32:3 = -2
        f32 powr f32:0 f32:0 = nan
        f32 maxmag f32:-3 f32:2 = -3
        f32 smoothstep f32:0 f32:2 f32:1 = 0.5
        f16 nextafter f16:0 f16:-1 = -0x1p-24
        f32 distance f32:1 f32:4 = 3",
    );
}
