//! A kernel's parameters, and their places in the argument block.

use rspirv::dr::{Function, Instruction};
use rspirv::spirv::StorageClass;

use super::{Data, Lowering};
use crate::error::{Problem, Result, fits};
use crate::ir::{Access, Operation, Parameter, Passing, Scalar, Space};
use crate::read::{Kind, Operands, Type};

impl<'a> Lowering<'a> {
    /// Calls the kernel's function with the launch's arguments.
    pub(super) fn start(&mut self, function: &'a Function) -> Result<()> {
        let arguments = function
            .parameters
            .iter()
            .map(|parameter| self.argument(parameter));
        let arguments = arguments.collect::<Result<_>>()?;
        fits(self.call(function, arguments)?.is_empty())
    }

    fn argument(&self, parameter: &Instruction) -> Result<Data<'a>> {
        let ty = self.result_type(parameter)?;
        let passing = self.passing(parameter, ty)?;
        let index = {
            let parameters = &mut self.build.kernel().parameters;
            let end = parameters
                .last()
                .map_or(0, |last| last.offset + last.passing.bytes());
            parameters.push(Parameter {
                passing,
                offset: end.next_multiple_of(8),
            });
            parameters.len() - 1
        };
        let argument = |scalar| self.build.floating(Operation::Argument(index), scalar);
        let scalars = match (passing, ty.scalar()) {
            (Passing::Scalar(scalar), Some(wanted)) => vec![argument(scalar).reinterpret(wanted)],
            (_, Some(_)) => vec![argument(Scalar::Pointer)],
            (_, None) => self.load(
                argument(Scalar::Pointer),
                ty,
                Access::new(Space::Private, ty.alignment),
            )?,
        };
        self.typed(ty, scalars)
    }

    fn passing(&self, parameter: &Instruction, ty: &Type) -> Result<Passing> {
        let bytes =
            |&Type {
                 bytes, alignment, ..
             }| fits(bytes > 0).map(|()| Passing::Bytes { bytes, alignment });
        match ty.kind {
            Kind::Number(Scalar::Bool) => Ok(Passing::Scalar(Scalar::I8)),
            Kind::Number(scalar) => Ok(Passing::Scalar(scalar)),
            Kind::Pointer(..) if self.module.decorations(parameter.result()?).by_value => {
                bytes(self.module.pointee(ty)?)
            }
            Kind::Pointer(StorageClass::Workgroup, _) => Ok(Passing::Local),
            Kind::Pointer(StorageClass::CrossWorkgroup | StorageClass::UniformConstant, _) => {
                Ok(Passing::Scalar(Scalar::Pointer))
            }
            Kind::Pointer(class, _) => Err(Problem::unsupported(format!("a {class:?} parameter"))),
            _ => bytes(ty),
        }
    }
}
