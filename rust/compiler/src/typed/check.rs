//! Checks what one line cannot show: that every reference leads somewhere, and that every value is
//! defined on all paths to its uses. Operands' types are checked as they are lowered.

use super::{Blocks, Callee, Function, Operand, Program, Statement};
use crate::{Cause, limits};

fn require(holds: bool, failure: impl FnOnce() -> String) -> Result<(), Cause> {
    holds
        .then_some(())
        .ok_or_else(|| Cause::Malformed(failure()))
}

/// Also divides each function into blocks.
pub fn program(program: &mut Program) -> Result<(), Cause> {
    let name = program.name.as_bytes();
    let is_word = name.iter().all(|&c| c.is_ascii_alphanumeric() || c == b'_');
    require(is_word && (1..=255).contains(&name.len()), || {
        "the kernel needs a name of up to 255 letters, digits and underscores".into()
    })?;
    let entry = program.functions.first();
    require(
        entry.is_some_and(|f| takes(f, program.arguments.len())),
        || "no entry function takes the kernel's arguments".into(),
    )?;
    let fits = |&argument| program.types.lies_within(argument, limits::OBJECT_BYTES);
    require(program.arguments.iter().all(fits), || {
        "an argument lies too far into the block".into()
    })?;

    for index in 0..program.functions.len() {
        references(program, index)?;
        program.functions[index].blocks = definitions(&program.functions[index], index)?;
    }
    Ok(())
}

fn takes(function: &Function, operands: usize) -> bool {
    match function.varargs {
        Some(_) => (1..=operands + 1).contains(&function.arity),
        None => operands == function.arity,
    }
}

impl Statement {
    fn gives_value(&self) -> bool {
        matches!(self, Self::Phi(..) | Self::Call(..))
    }

    /// Each operand, with the statement after which it is read if that is not this one.
    fn uses(&self) -> Vec<(Option<usize>, Operand)> {
        match self {
            Self::Phi(_, edges) => edges.iter().map(|&(from, x)| (Some(from), x)).collect(),
            Self::Call(_, _, operands) => operands.iter().map(|&x| (None, x)).collect(),
            Self::Unless(x, _) | Self::Return(x) => vec![(None, *x)],
            _ => Vec::new(),
        }
    }
}

fn references(program: &Program, number: usize) -> Result<(), Cause> {
    let function = &program.functions[number];
    let count = function.statements.len();
    require(count > 0, || format!("f{number} is empty"))?;
    let exists = |operand| match operand {
        Operand::Argument(index) => index < function.arity,
        Operand::Constant(_) => true,
        Operand::Result(index) => index < count,
    };
    for (index, statement) in function.statements.iter().enumerate() {
        let fault = |what: &str| format!("f{number} %{} {what}", index + 1);
        let stays_inside = statement.successors(index).iter().all(|&next| next < count);
        require(stays_inside, || fault("leads out of the function"))?;
        for (from, operand) in statement.uses() {
            let known = exists(operand) && from.is_none_or(|from| from < count);
            require(known, || fault("uses something that does not exist"))?;
        }
        if let Statement::Call(_, Callee::Function(callee), operands) = statement {
            let callee = program.functions.get(*callee);
            let fits = callee.is_some_and(|callee| takes(callee, operands.len()));
            require(fits, || fault("calls no function that takes its operands"))?;
        }
        if let Statement::Throw(thrower) = statement {
            require(*thrower < count, || fault("names no statement"))?;
        }
    }
    Ok(())
}

fn definitions(function: &Function, number: usize) -> Result<Blocks, Cause> {
    let (blocks, flow) = Blocks::new(&function.statements);
    let dominators = flow.dominators();
    for (index, statement) in function.statements.iter().enumerate() {
        for (from, operand) in statement.uses() {
            let Operand::Result(definition) = operand else {
                continue;
            };
            let home = blocks.containing[definition];
            let place = blocks.containing[from.unwrap_or(index)];
            let comes_first = match home == place {
                true => from.is_some() || definition < index,
                false => dominators.dominates(home, place),
            };
            let defined = comes_first && function.statements[definition].gives_value();
            let ends_dead =
                from.is_some_and(|from| function.statements[from].successors(from).is_empty());
            require(defined || ends_dead || flow.rank(place).is_none(), || {
                let (user, used) = (index + 1, definition + 1);
                format!("f{number} %{user} uses %{used}, which some path has not defined")
            })?;
        }
    }
    Ok(blocks)
}
