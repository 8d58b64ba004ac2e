//! Writes a kernel from lines such as `i8 SDiv i8:-7 i8:2`: a result type, an instruction, and
//! operands. A lower-case instruction is OpenCL.std's.
//!
//! An operand `type:value` is a constant, and `type:?` is read from memory. `*type` points into
//! memory. Anything else goes to the assembler as it is.
//!
//! The kernel takes an address and the size of each item's share of the memory there. `%id` is the
//! item's global id.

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
    %signature = OpTypeFunction %void %bytes %i64
    %input = OpTypePointer Input %i64x3
    %global_id = OpVariable %input Input
";

#[derive(Default)]
pub struct Sheet {
    pub decorations: String,
    /// Whether constants pass through memory, so that LLVM cannot fold them.
    pub hides_constants: bool,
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

    /// Adds a return, which happens if `condition` holds.
    pub fn return_if(&mut self, condition: &str) {
        let (leave, stay) = (self.name(), self.name());
        self.add(&format!("- BranchConditional {condition} {leave} {stay}"));
        self.body += &format!("{leave} = OpLabel\nOpReturn\n{stay} = OpLabel\n");
    }

    /// The size of an item's share.
    pub fn bytes(&self) -> usize {
        (32 * self.names + 32).next_multiple_of(128)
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
            ("f32", "inf") => "OpConstant %f32 0x1p+128".into(),
            ("f32" | "f64" | "f16", _) => format!("OpConstant %{ty} {value}"),
            _ => {
                let modulus = 1 << ty[1..].parse::<u32>().unwrap();
                let value = value.parse::<i128>().unwrap().rem_euclid(modulus);
                format!("OpConstant %{ty} {value}")
            }
        };
        let name = format!("%{ty}_{}", value.replace('-', "m").replace(['.', '+'], "p"));
        self.declarations.insert(format!("{name} = {constant}\n"));
        if !self.hides_constants {
            return name;
        }
        self.hides_constants = false;
        let place = self.operand(&format!("*{ty}"));
        self.hides_constants = true;
        self.add(&format!("- Store {place} {name} Volatile"));
        self.add(&format!("{ty} Load {place} Volatile"))
    }

    pub fn text(&self) -> String {
        let Self {
            decorations, body, ..
        } = self;
        let declarations: String = self.declarations.iter().cloned().collect();
        format!(
            "%opencl = OpExtInstImport \"OpenCL.std\"
            OpMemoryModel Physical64 OpenCL
            OpEntryPoint Kernel %sheet \"sheet\" %global_id
            OpDecorate %global_id BuiltIn GlobalInvocationId
            {decorations} {TYPES} {declarations}
            %sheet = OpFunction %void None %signature
            %all = OpFunctionParameter %bytes
            %share = OpFunctionParameter %i64
            %start = OpLabel
            %ids = OpLoad %i64x3 %global_id
            %id = OpCompositeExtract %i64 %ids 0
            %skipped = OpIMul %i64 %id %share
            %memory = OpPtrAccessChain %bytes %all %skipped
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
