//! The spellings that a setting's value may take.

use std::time::Duration;

/// A type that a variable's text can be read as.
pub(crate) trait Value: Sized {
    /// What to write instead, for the error message.
    const TAKES: &'static str;

    /// Reads text that is already trimmed and not empty.
    fn parse(text: &str) -> Option<Self>;
}

/// Strips the spaces, and one pair of quotes, that shells and `.env` files leave around a value.
pub(crate) fn unquote(text: &str) -> &str {
    let text = text.trim();
    ['"', '\'']
        .into_iter()
        .find_map(|quote| text.strip_prefix(quote)?.strip_suffix(quote))
        .map_or(text, str::trim)
}

/// Looks a word up, in any case.
pub(crate) fn one_of<T: Copy>(text: &str, words: &[(&str, T)]) -> Option<T> {
    words
        .iter()
        .find(|(word, _)| word.eq_ignore_ascii_case(text))
        .map(|&(_, value)| value)
}

impl Value for bool {
    const TAKES: &'static str = "0 or 1, false or true, off or on, no or yes";

    fn parse(text: &str) -> Option<Self> {
        let among = |words: [&str; 4]| words.iter().any(|word| word.eq_ignore_ascii_case(text));
        if among(["1", "true", "on", "yes"]) {
            Some(true)
        } else {
            among(["0", "false", "off", "no"]).then_some(false)
        }
    }
}

impl Value for Duration {
    const TAKES: &'static str = "a whole number of microseconds, up to 4294967295";

    fn parse(text: &str) -> Option<Self> {
        let micros: u32 = text.parse().ok()?;
        Some(Self::from_micros(micros.into()))
    }
}

impl Value for std::path::PathBuf {
    const TAKES: &'static str = "a path";

    fn parse(text: &str) -> Option<Self> {
        Some(text.into())
    }
}

/// A cap on memory.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum MemoryLimit {
    /// So many bytes.
    Bytes(u64),
    /// This share, in `(0, 1]`, of the device's memory.
    Share(f64),
}

impl MemoryLimit {
    /// The cap in bytes on a device that has `total` bytes.
    pub fn of(self, total: u64) -> u64 {
        match self {
            Self::Bytes(bytes) => bytes,
            Self::Share(share) => (total as f64 * share) as u64,
        }
    }
}

impl Value for MemoryLimit {
    const TAKES: &'static str = "bytes (500000000), a size (512MiB, 1.5 GB) or a percentage (80%)";

    fn parse(text: &str) -> Option<Self> {
        const KIB: f64 = 1024.0;
        const UNITS: &[(&str, f64)] = &[
            ("", 1.0),
            ("B", 1.0),
            ("kB", 1e3),
            ("MB", 1e6),
            ("GB", 1e9),
            ("TB", 1e12),
            ("KiB", KIB),
            ("MiB", KIB * KIB),
            ("GiB", KIB * KIB * KIB),
            ("TiB", KIB * KIB * KIB * KIB),
        ];
        let number = text.trim_end_matches(|c: char| c.is_ascii_alphabetic() || c == '%');
        let unit = &text[number.len()..];
        let number: f64 = number.trim_end().parse().ok()?;
        if unit == "%" {
            return (number > 0.0 && number <= 100.0).then_some(Self::Share(number / 100.0));
        }
        let bytes = number * one_of(unit, UNITS)?;
        (bytes >= 1.0 && bytes < u64::MAX as f64).then_some(Self::Bytes(bytes as u64))
    }
}
