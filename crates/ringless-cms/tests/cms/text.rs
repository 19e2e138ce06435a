//! PEM and S/MIME, as programs write them and as people pass them on.

use base64::prelude::{BASE64_STANDARD, Engine};
use ringless_cms::Error;

use crate::support::{KEY, Trickle, assert_error, data, encrypted, opened};

fn base64_lines(plaintext: &[u8]) -> String {
    let file = encrypted(&[&KEY], plaintext);
    file.chunks(48).map(|line| BASE64_STANDARD.encode(line) + "\n").collect()
}

fn pem(plaintext: &[u8]) -> String {
    format!("-----BEGIN CMS-----\n{}-----END CMS-----\n", base64_lines(plaintext))
}

fn smime(plaintext: &[u8]) -> String {
    let headers = "MIME-Version: 1.0\n\
        Content-Type: application/pkcs7-mime; smime-type=authEnveloped-data;\n name=\"smime.p7m\"\n\
        Content-Transfer-Encoding: base64\n";
    format!("{headers}\n{}\n", base64_lines(plaintext))
}

fn utf16(text: &str) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
}

#[test]
fn each_way_of_saving_gives_the_same_plaintext() {
    // Base 64 ends in each of its three ways, and the last spans several buffers.
    for plaintext in [0, 1, 2, 100_000].map(data) {
        for text in [pem(&plaintext), smime(&plaintext)] {
            let saved: [Vec<u8>; _] = [
                text.clone().into(),
                text.replace('\n', "\r\n").into(),
                text.replace('\n', "\r").into(),
                text.replace('\n', " \n\t").into(),
                text.replace(" CMS-", " PKCS7-").into(),
                text.replace("application/pkcs7", "Application/X-PKCS7").into(),
                text.trim_end().into(),
                format!("\u{feff}{text}").into(),
                format!("Subject: the café's backup\n\n{text}\n\n").into(),
                utf16(&text),
            ];
            for (index, file) in saved.iter().enumerate() {
                assert!(ringless_cms::is_encrypted(file));
                assert!(opened(&KEY, &file[..]).unwrap() == plaintext, "{index}");
            }
            assert!(opened(&KEY, Trickle::new(text.as_bytes(), 7)).unwrap() == plaintext);
        }
    }
}

#[test]
fn cut_text_is_called_cut() {
    for text in [pem(b"text"), smime(b"text")] {
        let whole = text.trim_end().len();
        for len in (90..400).chain(whole - 200..whole) {
            assert_error!(opened(&KEY, &text.as_bytes()[..len]), Error::Truncated);
        }
    }
}

#[test]
fn broken_text_is_refused() {
    let text = pem(b"text");
    assert_error!(opened(&KEY, text.repeat(2).as_bytes()), Error::TrailingBytes);
    for stray in ['*', '-', '=', 'é'] {
        let mut broken = text.clone();
        broken.insert(5000, stray);
        assert_error!(opened(&KEY, broken.as_bytes()), Error::Damaged(_));
    }
}
