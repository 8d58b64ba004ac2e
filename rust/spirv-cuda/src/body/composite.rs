//! Building vectors, arrays and structs, and taking them apart.

use rspirv::spirv::Op;

use super::{Body, Taken};
use crate::binary::Instruction;
use crate::error::{Problem, Result};
use crate::source::list;
use crate::types::Type;

impl Body<'_> {
    pub(super) fn composite(&mut self, inst: &Instruction) -> Taken {
        match inst.op {
            Op::CompositeConstruct => self.construct(inst),
            Op::CompositeExtract => {
                let path = path(self.operand_type(inst, 0)?, inst.rest(1))?;
                let composite = self.operand(inst, 0)?;
                self.define(inst, composite + &path)
            }
            Op::CompositeInsert => {
                let path = path(self.result_type(inst)?, inst.rest(2))?;
                self.insert(inst, 1, &path, 0)
            }
            Op::VectorExtractDynamic => self.apply(inst, "$0.e[$1]", inst.operands),
            Op::VectorInsertDynamic => {
                let path = format!(".e[{}]", self.operand(inst, 2)?);
                self.insert(inst, 0, &path, 1)
            }
            Op::VectorShuffle => self.shuffle(inst),
            Op::IAddCarry => self.pair(inst, "$0 + $1", "$T($0 + $1) < $0"),
            Op::ISubBorrow => self.pair(inst, "$0 - $1", "$0 < $1"),
            Op::UMulExtended => self.pair(inst, "wide($0) * $1", "high_product($0, $1)"),
            Op::SMulExtended => {
                let high = "high_product(as_signed($0), as_signed($1))";
                self.pair(inst, "wide($0) * $1", high)
            }
            _ => return Ok(false),
        }?;
        Ok(true)
    }

    fn construct(&mut self, inst: &Instruction) -> Result<()> {
        let ty = self.result_type(inst)?;
        let parts = list(inst.operands.iter().map(|&id| {
            // A vector may be built from shorter ones.
            match ty.lanes().and(self.module.type_of(id)?.lanes()) {
                Some(lanes) => list((0..lanes).map(|lane| self.lane_of(id, Some(lane)))),
                None => self.value(id),
            }
        }))?;
        self.define(inst, ty.construct(&parts))
    }

    /// Copies the operand `whole`, and puts the operand `part` at `path` in the copy.
    fn insert(&mut self, inst: &Instruction, whole: usize, path: &str, part: usize) -> Result<()> {
        let (whole, part) = (self.operand(inst, whole)?, self.operand(inst, part)?);
        self.define(inst, whole)?;
        self.statement(format!("v{}{path} = {part}", inst.id()?))
    }

    fn shuffle(&mut self, inst: &Instruction) -> Result<()> {
        let (first, second) = (inst.word(0)?, inst.word(1)?);
        let split = self.operand_type(inst, 0)?.lanes();
        let split = split.ok_or(Problem::Malformed("a vector was expected"))?;
        let lanes = list(inst.rest(2).iter().map(|&lane| match u64::from(lane) {
            _ if lane == u32::MAX => self.lane_of(first, Some(0)),
            lane if lane < split => self.lane_of(first, Some(lane)),
            lane => self.lane_of(second, Some(lane - split)),
        }))?;
        self.define(inst, self.result_type(inst)?.construct(&lanes))
    }

    /// Defines a struct of two integers by a formula for each.
    fn pair(&mut self, inst: &Instruction, low: &str, high: &str) -> Result<()> {
        let ty = self.operand_type(inst, 0)?;
        if ty.lanes().is_some() {
            return Err(Problem::unsupported("extended arithmetic on vectors"));
        }
        let both = format!("$T({low}), $T({high})");
        let parts = self.substitute(&both, inst.operands, ty, None)?;
        self.define(inst, self.result_type(inst)?.construct(&parts))
    }
}

fn path(mut ty: &Type, indices: &[u32]) -> Result<String> {
    let mut path = String::new();
    for &index in indices {
        path += &ty.selector(index.into());
        ty = ty.part(index.into())?.0;
    }
    Ok(path)
}
