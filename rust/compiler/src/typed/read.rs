//! Turns text into a [`Program`], and sees that types, constants and tests exist where they are
//! named. References among statements and functions are left to `check`.

use std::str::{FromStr, SplitAsciiWhitespace};

use super::{
    Blocks, Callee, Constant, Field, Function, Kind, Operand, Primitive, Program, Statement,
    TypeId, TypeTest, Types, stable_hash,
};
use crate::graph::Space;
use crate::{Cause, limits};

type Result<T> = std::result::Result<T, Cause>;

pub fn program(text: &str) -> Result<Program> {
    Cause::bound(text.len(), limits::TEXT_BYTES, "bytes of typed IR")?;
    let mut program = Program {
        name: String::new(),
        fingerprint: stable_hash(0, text.as_bytes()),
        types: Types::default(),
        constants: Vec::new(),
        tests: Vec::new(),
        arguments: Vec::new(),
        functions: Vec::new(),
    };
    for (index, line) in text.lines().enumerate() {
        let content = line.split(';').next().unwrap_or_default();
        let words = content.split_ascii_whitespace();
        let program = &mut program;
        let reader = Line { words, program };
        reader.item().map_err(|cause| match cause {
            Cause::Malformed(what) => Cause::Malformed(format!("line {}: {what}", index + 1)),
            other => other,
        })?;
    }
    Ok(program)
}

fn expected(what: &str, word: &str) -> Cause {
    let shown: String = word.chars().take(40).collect();
    Cause::Malformed(format!("expected {what}, found {shown:?}"))
}

fn number<T: FromStr>(word: &str) -> Result<T> {
    word.parse().map_err(|_| expected("a number", word))
}

/// The number in a label such as `t3`, which must be below `count`.
fn label(word: &str, prefix: char, count: usize) -> Result<usize> {
    let index = word.strip_prefix(prefix).and_then(|rest| rest.parse().ok());
    let unknown = || expected(&format!("a known `{prefix}` label"), word);
    index.filter(|&index| index < count).ok_or_else(unknown)
}

/// Statements count from 1 in the text, as they do in Julia.
fn statement_number(word: &str) -> Result<usize> {
    let index = number::<usize>(word)?.checked_sub(1);
    index.ok_or_else(|| expected("a statement's number", word))
}

struct Line<'a> {
    words: SplitAsciiWhitespace<'a>,
    program: &'a mut Program,
}

impl<'a> Line<'a> {
    fn item(mut self) -> Result<()> {
        let Some(head) = self.words.next() else {
            return Ok(());
        };
        let defines = |prefix, next| label(head, prefix, usize::MAX).ok() == Some(next);
        let statements = self.program.functions.last().map(|f| f.statements.len());
        if head == "kernel" {
            self.program.name = self.word().into();
            number::<u64>(self.word())?;
        } else if head == "argument" {
            let (ty, offset) = (self.ty()?, Some(number(self.word())?));
            self.program.arguments.push(Field { ty, offset });
        } else if statements.is_some_and(|count| defines('%', count + 1)) {
            let statement = self.statement()?;
            let current = self.program.functions.len() - 1;
            self.program.functions[current].statements.push(statement);
        } else if defines('t', self.program.types.len()) {
            let kind = self.kind()?;
            self.program.types.push(kind)?;
        } else if defines('c', self.program.constants.len()) {
            let constant = self.constant()?;
            self.program.constants.push(constant);
        } else if defines('s', self.program.tests.len()) {
            let test = self.test()?;
            self.program.tests.push(test);
        } else if defines('f', self.program.functions.len()) {
            let function = self.function()?;
            self.program.functions.push(function);
        } else {
            return Err(expected("the next item", head));
        }
        match self.word() {
            "" => Ok(()),
            extra => Err(expected("the end of the line", extra)),
        }
    }

    /// The next word, which is empty at the end of the line.
    fn word(&mut self) -> &'a str {
        self.words.next().unwrap_or_default()
    }

    fn rest<T>(&mut self, read: impl Fn(&Self, &str) -> Result<T>) -> Result<Vec<T>> {
        let words = std::mem::replace(&mut self.words, "".split_ascii_whitespace());
        words.map(|word| read(self, word)).collect()
    }

    fn ty(&mut self) -> Result<TypeId> {
        let word = self.word();
        self.type_named(word)
    }

    fn type_named(&self, word: &str) -> Result<TypeId> {
        label(word, 't', self.program.types.len()).map(TypeId)
    }

    fn field(&self, word: &str) -> Result<Field> {
        let (name, offset) = match word.split_once('@') {
            Some((name, offset)) => (name, Some(number(offset)?)),
            None => (word, None),
        };
        let ty = self.type_named(name)?;
        Ok(Field { ty, offset })
    }

    fn kind(&mut self) -> Result<Kind> {
        Ok(match self.word() {
            "bool" => Kind::Bool,
            "int" => Kind::Int(number(self.word())?),
            "float" => Kind::Float(number(self.word())?),
            "symbol" => Kind::Symbol,
            "handle" => Kind::Handle,
            "opaque" => Kind::Opaque,
            "struct" => Kind::Struct(number(self.word())?, self.rest(Self::field)?),
            "mutable" => Kind::Mutable(number(self.word())?, self.rest(Self::field)?),
            "union" => Kind::Union(number(self.word())?, self.rest(Self::type_named)?),
            "pointer" => Kind::Pointer(match self.word() {
                "global" => Some(Space::Global),
                "local" => Some(Space::Local),
                "private" => Some(Space::Private),
                "any" => None,
                other => return Err(expected("an address space", other)),
            }),
            other => return Err(expected("a kind of type", other)),
        })
    }

    fn constant_named(&self, word: &str) -> Result<usize> {
        label(word, 'c', self.program.constants.len())
    }

    fn constant(&mut self) -> Result<Constant> {
        let ty = self.ty()?;
        match self.word() {
            "fields" => Ok(Constant::Fields(ty, self.rest(Self::constant_named)?)),
            "bits" => {
                let digits = self.word();
                let bits = u128::from_str_radix(digits, 16);
                let bits = bits.map_err(|_| expected("hexadecimal digits", digits))?;
                Ok(Constant::Bits(ty, bits))
            }
            other => Err(expected("`bits` or `fields`", other)),
        }
    }

    fn test(&mut self) -> Result<TypeTest> {
        let passing: Vec<&str> = self.words.by_ref().take_while(|&w| w != "?").collect();
        let passing = passing.into_iter().map(|word| self.type_named(word));
        Ok(TypeTest {
            passing: passing.collect::<Result<_>>()?,
            unsure: self.rest(Self::type_named)?,
        })
    }

    fn function(&mut self) -> Result<Function> {
        let arity = number(self.word())?;
        let varargs = self.words.next().map(|word| self.type_named(word));
        Ok(Function {
            arity,
            varargs: varargs.transpose()?,
            statements: Vec::new(),
            blocks: Blocks::default(),
        })
    }

    fn operand(&mut self) -> Result<Operand> {
        let word = self.word();
        self.operand_named(word)
    }

    fn operand_named(&self, word: &str) -> Result<Operand> {
        match word.split_at_checked(1) {
            Some(("%", rest)) => statement_number(rest).map(Operand::Result),
            Some(("a", rest)) => number(rest).map(Operand::Argument),
            _ => self.constant_named(word).map(Operand::Constant),
        }
    }

    fn edge(&self, word: &str) -> Result<(usize, Operand)> {
        let parts = word.split_once(':');
        let (from, value) = parts.ok_or_else(|| expected("an edge", word))?;
        Ok((statement_number(from)?, self.operand_named(value)?))
    }

    fn statement(&mut self) -> Result<Statement> {
        Ok(match self.word() {
            "nop" => Statement::Nop,
            "unreachable" => Statement::Unreachable,
            "refuse" => Statement::Refuse,
            "goto" => Statement::Goto(statement_number(self.word())?),
            "unless" => Statement::Unless(self.operand()?, statement_number(self.word())?),
            "return" => Statement::Return(self.operand()?),
            "phi" => Statement::Phi(self.ty()?, self.rest(Self::edge)?),
            "throw" => {
                let thrower = statement_number(self.word())?;
                number::<u64>(self.word())?;
                Statement::Throw(thrower)
            }
            name => self.call(name)?,
        })
    }

    fn call(&mut self, name: &str) -> Result<Statement> {
        let ty = self.ty()?;
        if let "isa" | "assert" = name {
            let operand = self.operand()?;
            let test = label(self.word(), 's', self.program.tests.len())?;
            let callee = match name {
                "isa" => Callee::IsA(test),
                _ => Callee::Assert(test),
            };
            return Ok(Statement::Call(ty, callee, vec![operand]));
        }
        let (callee, arity) = if name == "invoke" {
            (Callee::Function(label(self.word(), 'f', usize::MAX)?), None)
        } else {
            let named = Primitive::named(name).ok_or_else(|| expected("a statement", name))?;
            (Callee::Primitive(named.0), named.1)
        };
        let operands = self.rest(Self::operand_named)?;
        if let Some(arity) = arity.filter(|&arity| arity != operands.len()) {
            return Err(Cause::Malformed(format!("{name} takes {arity} operands")));
        }
        Ok(Statement::Call(ty, callee, operands))
    }
}
