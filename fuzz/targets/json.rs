#![no_main]

use formats::json::{Reader, Token, quote};

// What is accepted has balanced brackets, and any bytes read back as they were quoted.
libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let (mut reader, mut depth) = (Reader::default(), 0_usize);
    while let Ok(token) = reader.next(bytes) {
        match token {
            Some(Token::Array | Token::Object) => depth += 1,
            Some(Token::End) => depth -= 1,
            Some(_) => {}
            None => {
                assert_eq!(depth, 0);
                break;
            }
        }
    }
    let quoted = quote(bytes);
    let read = Reader::default().next(&quoted).unwrap();
    assert_eq!(read, Some(Token::Text(bytes.into())));
});
