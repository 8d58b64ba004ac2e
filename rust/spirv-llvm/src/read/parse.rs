//! From words to instructions, by rspirv.
//!
//! rspirv misreads an `OpSpecConstantOp` with a list of operands, and panics on some others. So
//! each is first rewritten as the instruction that it stands for.

use std::collections::HashSet;

use rspirv::binary::{Consumer, ParseAction, parse_words};
use rspirv::dr::{self, Instruction, Loader, ModuleHeader};
use rspirv::spirv::{Op, Word};

use super::form::Section;
use crate::error::{Error, Problem};

const HEADER_WORDS: usize = 5;

pub struct Parsed {
    pub module: dr::Module,
    /// What each `OpSpecConstantOp` stands for.
    pub expressions: Vec<Instruction>,
}

pub fn parse(words: &[Word]) -> Result<Parsed, Error> {
    let (words, expression_ids) = unwrap_expressions(words)?;
    let mut reader = Reader {
        expression_ids,
        ..Reader::default()
    };
    match parse_words(&words, &mut reader) {
        Ok(()) => Ok(Parsed {
            module: reader.loader.module(),
            expressions: reader.expressions,
        }),
        Err(reason) => {
            Err(Problem::damaged(reason.to_string()).within(place(&words, reader.taken)))
        }
    }
}

/// Each instruction's words. The last is cut short, or empty, if the module is damaged.
fn instructions(words: &[Word]) -> impl Iterator<Item = &[Word]> {
    let mut rest = words.get(HEADER_WORDS..).unwrap_or_default();
    std::iter::from_fn(move || {
        let length = (*rest.first()? as usize >> 16).clamp(1, rest.len());
        rest.split_off(..length)
    })
}

/// Names the instruction number `index`.
fn place(words: &[Word], index: usize) -> String {
    let op = instructions(words)
        .nth(index)
        .and_then(|inst| Op::from_u32(inst[0] & 0xffff));
    op.map_or("the module".into(), |op| {
        format!("Op{op:?}, instruction {}", index + 1)
    })
}

fn unwrap_expressions(words: &[Word]) -> Result<(Vec<Word>, HashSet<Word>), Error> {
    let (mut plain, mut ids) = (
        words[..words.len().min(HEADER_WORDS)].to_vec(),
        HashSet::new(),
    );
    for (index, inst) in instructions(words).enumerate() {
        let refuse = |how| Err(Problem::damaged(how).within(place(words, index)));
        match inst {
            [head, ..] if *head as usize >> 16 != inst.len() => {
                return refuse("its length is wrong");
            }
            [head, ..] if head & 0xffff != Op::SpecConstantOp as Word => plain.extend(inst),
            &[head, ty, id, op, ref operands @ ..] if is_pure(op) => {
                plain.extend([((head >> 16) - 1) << 16 | op, ty, id]);
                plain.extend(operands);
                ids.insert(id);
            }
            _ => return refuse("it names an impossible operation"),
        }
    }
    Ok((plain, ids))
}

/// Whether an opcode is one of addressing, composites, conversion, arithmetic or logic.
fn is_pure(op: Word) -> bool {
    let within = |first: Op, last: Op| (first as Word..=last as Word).contains(&op);
    within(Op::AccessChain, Op::InBoundsPtrAccessChain)
        || within(Op::VectorShuffle, Op::CompositeInsert)
        || within(Op::ConvertFToU, Op::Not)
}

/// Sets aside what rspirv's loader has no place for.
#[derive(Default)]
struct Reader {
    loader: Loader,
    expression_ids: HashSet<Word>,
    expressions: Vec<Instruction>,
    in_function: bool,
    section: Section,
    taken: usize,
}

impl Consumer for Reader {
    fn initialize(&mut self) -> ParseAction {
        self.loader.initialize()
    }

    fn finalize(&mut self) -> ParseAction {
        self.loader.finalize()
    }

    fn consume_header(&mut self, header: ModuleHeader) -> ParseAction {
        self.loader.consume_header(header)
    }

    fn consume_instruction(&mut self, inst: Instruction) -> ParseAction {
        let op = inst.class.opcode;
        self.in_function = op == Op::Function || self.in_function && op != Op::FunctionEnd;
        // Outside a function, an extended instruction can only be debugging information.
        let is_hint = op == Op::ExecutionModeId || op == Op::ExtInst && !self.in_function;
        let is_listed = |id| self.expression_ids.contains(&id);
        let is_expression = inst.result_id.is_some_and(is_listed) && is_pure(op as Word);
        let mut action = ParseAction::Continue;
        if !self.section.admit(if is_expression {
            Op::SpecConstantOp
        } else {
            op
        }) {
            action = ParseAction::Error("it is out of order".into());
        } else if is_expression {
            self.expressions.push(inst);
        } else if !is_hint {
            action = self.loader.consume_instruction(inst);
        }
        self.taken += usize::from(matches!(action, ParseAction::Continue));
        action
    }
}
