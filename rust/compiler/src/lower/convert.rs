//! Julia's intrinsics that change a primitive value's type.

use super::{Lowered, Lowering, Value};
use crate::graph::{Node, Scalar};
use crate::typed::{Conversion, Kind, TypeId};

impl Lowering<'_> {
    pub(super) fn convert(&mut self, op: Conversion, ty: TypeId, value: &Value) -> Lowered {
        match op {
            Conversion::Bitcast => self.bitcast(ty, value),
            Conversion::Resize { signed } => {
                let words = self.words(value)?;
                let words = self.resize_words(&words, self.types.size(ty), signed);
                self.with_words(ty, &words)
            }
            Conversion::ToFloat(op) => {
                let words = self.words(value)?;
                self.require(words.len() == 1)?;
                // Any integer that Float32 rounds is too large for a Float16.
                let float = match self.types.size(ty) {
                    8 => Scalar::F64,
                    _ => Scalar::F32,
                };
                let converted = self.build.convert(op, float, words[0]);
                self.rounded(converted, ty)
            }
            Conversion::ToInteger(op) => {
                let float = self.widened(value)?;
                let integer = Scalar::integer(self.types.size(ty));
                let converted = self.build.convert(op, integer, float);
                self.with_words(ty, &[converted])
            }
            Conversion::Precision => {
                let float = self.widened(value)?;
                self.rounded(float, ty)
            }
        }
    }

    /// Also takes a mutable object to its address.
    fn bitcast(&mut self, ty: TypeId, value: &Value) -> Lowered {
        let kinds = (self.types.kind(value.ty), self.types.kind(ty));
        if let (Kind::Mutable(..) | Kind::Pointer(_), Kind::Pointer(_)) = kinds {
            return self.result(ty, &value.scalars);
        }
        let words = self.words(value)?;
        self.with_words(ty, &words)
    }

    fn resize_words(&mut self, words: &[Node], bytes: u32, signed: bool) -> Vec<Node> {
        let low = self.build.resize(words[0], Scalar::integer(bytes), signed);
        match (bytes, words) {
            (16, &[_, high]) => vec![low, high],
            (16, _) if signed => vec![low, self.build.sign_fill(low)],
            (16, _) => vec![low, self.build.like(low, 0)],
            _ => vec![low],
        }
    }
}
