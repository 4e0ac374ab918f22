//! Telling text from binary data that is labelled as HTML.

/// How much decoded text shows whether a page is binary data.
pub(super) const SAMPLE_BYTES: usize = 1024;

/// From this much text, the whole is judged too. Some formats open with text, and the rest is slow to count as tokens.
pub(super) const RECHECK_BYTES: usize = 1 << 20;

/// Random bytes have one control code in ten, and text has next to none. One in this many is too many for text.
const BYTES_PER_CONTROL: usize = 32;
/// Terminal output and ISO-2022 text are full of this control code.
const ESCAPE: u8 = 0x1b;

/// Whether decoded text is really binary data.
pub(super) fn is_binary(text: &[u8]) -> bool {
    // Of a long text, a sample from all over it. An odd step does not fall in with records of a round size.
    let sample = text.iter().step_by((text.len() / (4 * SAMPLE_BYTES)) | 1);
    let is_control = |&&byte: &&u8| byte < b' ' && !byte.is_ascii_whitespace() && byte != ESCAPE;
    let size = sample.len();
    sample.filter(is_control).count() > size / BYTES_PER_CONTROL
}
