//! Reads a source file as trees of tokens. The compiler's own lexer is too slow from a macro, and reports its errors.

#[derive(Debug, PartialEq)]
pub enum Token<'a> {
    /// A name, a keyword or a number.
    Word(&'a str),
    /// What is between a string's quotes.
    Text(&'a str),
    /// One punctuation mark, or an arrow.
    Mark(&'a str),
    /// An opening bracket, and what it holds.
    Group(u8, Vec<Token<'a>>),
}

pub fn tokens(text: &str) -> Vec<Token<'_>> {
    Lexer { text, at: 0 }.group()
}

struct Lexer<'a> {
    text: &'a str,
    at: usize,
}

fn is_in_word(byte: u8) -> bool {
    matches!(byte, b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | 0x80..)
}

impl<'a> Lexer<'a> {
    fn rest(&self) -> &'a [u8] {
        self.text.as_bytes().get(self.at..).unwrap_or_default()
    }

    fn take(&mut self, len: usize) -> &'a str {
        self.at += len;
        self.text.get(self.at - len..self.at).unwrap_or_default()
    }

    fn take_while(&mut self, holds: fn(u8) -> bool) -> &'a str {
        self.take(self.rest().iter().take_while(|&&byte| holds(byte)).count())
    }

    /// The tokens up to a closing bracket. Lifetimes and characters are left out.
    fn group(&mut self) -> Vec<Token<'a>> {
        let mut tokens = Vec::new();
        loop {
            match *self.rest() {
                [] | [b')' | b']' | b'}', ..] => {
                    self.at += 1;
                    return tokens;
                }
                [bracket @ (b'(' | b'[' | b'{'), ..] => {
                    self.at += 1;
                    tokens.push(Token::Group(bracket, self.group()));
                }
                [..=b' ', ..] => drop(self.take_while(|byte| byte <= b' ')),
                [b'/', b'/', ..] => drop(self.take_while(|byte| byte != b'\n')),
                [b'/', b'*', ..] => self.skip_comment(),
                [b'"', ..] => tokens.push(Token::Text(self.quoted(b'"'))),
                [b'\'', b'\\', ..] | [b'\'', _, b'\'', ..] => drop(self.quoted(b'\'')),
                [b'\'', ..] => {
                    self.at += 1;
                    self.take_while(is_in_word);
                    self.at += usize::from(self.rest().starts_with(b"'"));
                }
                [b'-' | b'=', b'>', ..] => tokens.push(Token::Mark(self.take(2))),
                [byte, ..] if is_in_word(byte) => tokens.push(self.word()),
                _ => tokens.push(Token::Mark(self.take(1))),
            }
        }
    }

    /// A word, or the raw name or string that it starts.
    fn word(&mut self) -> Token<'a> {
        let word = self.take_while(is_in_word);
        if !matches!((word, self.rest()), ("r" | "br" | "cr", [b'#' | b'"', ..])) {
            return Token::Word(word);
        }
        let end = format!("\"{}", self.take_while(|byte| byte == b'#'));
        if !self.rest().starts_with(b"\"") {
            return Token::Word(self.take_while(is_in_word));
        }
        let rest = &self.text[self.at + 1..];
        let text = rest.split_once(&end).map_or(rest, |(text, _)| text);
        self.at += 1 + text.len() + end.len();
        Token::Text(text)
    }

    fn quoted(&mut self, quote: u8) -> &'a str {
        self.at += 1;
        let (rest, mut len) = (self.rest(), 0);
        while let Some(&byte) = rest.get(len).filter(|&&byte| byte != quote) {
            len += if byte == b'\\' { 2 } else { 1 };
        }
        let text = self.take(len);
        self.at += 1;
        text
    }

    fn skip_comment(&mut self) {
        let mut depth = 0;
        loop {
            (depth, self.at) = match self.rest() {
                [] => return,
                [b'/', b'*', ..] => (depth + 1, self.at + 2),
                [b'*', b'/', ..] => (depth - 1, self.at + 2),
                _ => (depth, self.at + 1),
            };
            if depth == 0 {
                return;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{Token::*, *};

    #[test]
    fn brackets_in_comments_and_literals_are_not_tokens() {
        let text = r##"{ /* } /* ) */ */ '}' '\'' 'é' &'a r#fn "\"}" r#"")"# // }
            -> } x"##;
        let inner = vec![Mark("&"), Word("fn"), Text("\\\"}"), Text("\")"), Mark("->")];
        assert_eq!(tokens(text), [Group(b'{', inner), Word("x")]);
    }
}
