//! Bytes as text: UTF-8, unless a byte-order mark says otherwise. The mark is dropped.

use std::borrow::Cow;
use std::io::Read;

use encoding_rs::UTF_8;
use encoding_rs_io::DecodeReaderBytesBuilder;

pub fn text(bytes: &[u8]) -> Cow<'_, str> {
    UTF_8.decode(bytes).0
}

/// The same as `text`, as a stream of UTF-8.
pub fn text_reader(bytes: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new().encoding(Some(UTF_8)).bom_override(true).build(bytes)
}

/// Such as "1 viewer" and "2 viewers".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn whole_bytes_and_a_stream_give_the_same_text() {
        for (bytes, expected) in [
            (&b"\xc3\xa9,"[..], "é,"),
            (b"\xef\xbb\xbf\xc3\xa9,", "é,"),
            (b"\xff\xfe\xe9\0,\0", "é,"),
            (b"\xfe\xff\0\xe9\0,", "é,"),
            (b"\xe9,", "\u{fffd},"),
            (b"", ""),
        ] {
            assert_eq!(text(bytes), expected);
            assert_eq!(std::io::read_to_string(text_reader(bytes)).unwrap(), expected);
        }
    }
}
