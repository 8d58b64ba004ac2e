//! Writes a kernel from lines such as `i8 SDiv i8:-7 i8:2`: a result type, an instruction, and
//! operands. A lower-case instruction is OpenCL.std's.
//!
//! An operand `type:value` is a constant, and `type:?` is read from memory. `*type` points into
//! memory. Anything else goes to the assembler as it is.

use std::collections::BTreeSet;

const TYPES: &str = "
    %void = OpTypeVoid
    %bool = OpTypeBool
    %i8 = OpTypeInt 8 0
    %i16 = OpTypeInt 16 0
    %i32 = OpTypeInt 32 0
    %i64 = OpTypeInt 64 0
    %f16 = OpTypeFloat 16
    %f32 = OpTypeFloat 32
    %f64 = OpTypeFloat 64
    %boolx4 = OpTypeVector %bool 4
    %i32x4 = OpTypeVector %i32 4
    %i64x3 = OpTypeVector %i64 3
    %f32x4 = OpTypeVector %f32 4
    %pair = OpTypeStruct %i64 %i64
    %bytes = OpTypePointer CrossWorkgroup %i8
    %signature = OpTypeFunction %void %bytes
";

#[derive(Default)]
pub struct Sheet {
    pub decorations: String,
    declarations: BTreeSet<String>,
    body: String,
    names: usize,
}

impl Sheet {
    /// Adds a line, and answers the name of its result.
    pub fn add(&mut self, line: &str) -> String {
        let mut words = line.split_whitespace();
        let (ty, name) = (words.next().unwrap(), words.next().unwrap());
        let operands: Vec<String> = words.map(|word| self.operand(word)).collect();
        let operands = operands.join(" ");
        if ty == "-" {
            self.body += &format!("Op{name} {operands}\n");
            return String::new();
        }
        self.define(match name.starts_with(char::is_lowercase) {
            true => format!("OpExtInst %{ty} %opencl {name} {operands}"),
            false => format!("Op{name} %{ty} {operands}"),
        })
    }

    /// Adds a line, and stores its result so that it is not optimised away.
    pub fn keep(&mut self, line: &str) -> String {
        let (result, ty) = (self.add(line), line.split(' ').next().unwrap());
        if !matches!(ty, "-" | "void") {
            self.add(&format!("- Store *{ty} {result}"));
        }
        result
    }

    /// Adds a store to the kernel's byte `offset`, which happens unless `condition` holds.
    pub fn flag_unless(&mut self, condition: &str, offset: usize) {
        let place = self.add(&format!("bytes PtrAccessChain %memory i64:{offset}"));
        let (flag, next) = (self.name(), self.name());
        self.add(&format!("- BranchConditional {condition} {next} {flag}"));
        self.body += &format!("{flag} = OpLabel\n");
        self.add(&format!("- Store {place} i8:1"));
        self.body += &format!("OpBranch {next}\n{next} = OpLabel\n");
    }

    fn name(&mut self) -> String {
        self.names += 1;
        format!("%n{}", self.names)
    }

    fn define(&mut self, instruction: String) -> String {
        let name = self.name();
        self.body += &format!("{name} = {instruction}\n");
        name
    }

    fn operand(&mut self, word: &str) -> String {
        if let Some(ty) = word.strip_prefix('*') {
            self.declarations
                .insert(format!("%to_{ty} = OpTypePointer CrossWorkgroup %{ty}\n"));
            let place = self.add(&format!(
                "bytes PtrAccessChain %memory i64:{}",
                32 * self.names
            ));
            return self.add(&format!("to_{ty} Bitcast {place}"));
        }
        let Some((ty, value)) = word.split_once(':') else {
            return word.into();
        };
        let constant = match (ty, value) {
            (_, "?") => return self.add(&format!("{ty} Load *{ty}")),
            ("bool", "true") => "OpConstantTrue %bool".into(),
            ("bool", "false") => "OpConstantFalse %bool".into(),
            ("f32", "nan") => "OpConstant %f32 0x1.8p+128".into(),
            ("f32" | "f64" | "f16", _) => format!("OpConstant %{ty} {value}"),
            _ => {
                let modulus = 1 << ty[1..].parse::<u32>().unwrap();
                let value = value.parse::<i128>().unwrap().rem_euclid(modulus);
                format!("OpConstant %{ty} {value}")
            }
        };
        let name = format!("%{ty}_{}", value.replace('-', "m").replace('.', "p"));
        self.declarations.insert(format!("{name} = {constant}\n"));
        name
    }

    pub fn text(&self) -> String {
        let Self {
            decorations, body, ..
        } = self;
        let declarations: String = self.declarations.iter().cloned().collect();
        format!(
            "%opencl = OpExtInstImport \"OpenCL.std\"
            OpMemoryModel Physical64 OpenCL
            OpEntryPoint Kernel %sheet \"sheet\"
            {decorations} {TYPES} {declarations}
            %sheet = OpFunction %void None %signature
            %memory = OpFunctionParameter %bytes
            %start = OpLabel
            {body}
            OpReturn
            OpFunctionEnd"
        )
    }
}

/// The kernel that keeps the results of `lines`.
pub fn kernel(lines: &[&str]) -> String {
    let mut sheet = Sheet::default();
    for line in lines {
        sheet.keep(line);
    }
    sheet.text()
}
