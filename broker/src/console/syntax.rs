//! Splits console text into commands and words.
//!
//! A `;` or a line end separates commands, and `//` starts a comment. Double quotes hold a word
//! together up to the end of its line; inside them, two quotes stand for one.

/// One command.
#[derive(Debug, Clone, PartialEq)]
pub struct Statement {
    /// In lower case.
    pub name: String,
    pub arguments: Vec<String>,
    /// What follows the name, as written; or the word itself, if that is all there is.
    pub rest: String,
}

impl Statement {
    /// From words that are split already. They are never parsed again.
    pub fn from_words(mut words: Vec<String>) -> Option<Self> {
        let name = words.first()?.to_lowercase();
        words.remove(0);
        Some(Self {
            name,
            rest: words.join(" "),
            arguments: words,
        })
    }

    pub fn words(&self) -> Vec<String> {
        std::iter::once(&self.name)
            .chain(&self.arguments)
            .cloned()
            .collect()
    }

    /// A line that [`parse`] reads as the same command.
    pub fn line(&self) -> String {
        let is_plain = |word: &str| {
            !word.is_empty() && !word.contains([' ', '\t', ';', '"']) && !word.contains("//")
        };
        match self.name.as_str() {
            // It takes the rest of its line as it stands.
            "lua_run_cl" => format!("{} {}", self.name, quote(&self.rest.replace('\n', " "))),
            _ => {
                let word = |word: String| if is_plain(&word) { word } else { quote(&word) };
                self.words()
                    .into_iter()
                    .map(word)
                    .collect::<Vec<_>>()
                    .join(" ")
            }
        }
    }

    /// As one line for a server, which cannot be made to hold a second command.
    pub fn for_server(&self) -> String {
        let word = |word: &String| {
            let word = word.replace('"', "'").replace(char::is_control, " ");
            // A server also ends a word at a bracket, an apostrophe or a colon.
            let plain = !word.is_empty() && !word.contains(|it| " ;/{}()':".contains(it));
            if plain { word } else { format!("\"{word}\"") }
        };
        let words = match self.name.as_str() {
            // A server takes the rest of the line for the message, less one pair of quotes.
            "say" | "say_team" => vec![self.name.clone(), self.rest.clone()],
            _ => self.words(),
        };
        words.iter().map(word).collect::<Vec<_>>().join(" ")
    }
}

/// A word that [`parse`] reads back as `text`, which must be on one line.
pub fn quote(text: &str) -> String {
    format!("\"{}\"", text.replace('"', "\"\""))
}

pub fn parse(text: &str) -> Vec<Statement> {
    let mut statements = Vec::new();
    for mut line in text.lines() {
        while !line.is_empty() {
            let (command, rest) = split_command(line);
            statements.extend(statement(command.trim()));
            line = rest;
        }
    }
    statements
}

/// The first command of a line, and what is left after it.
fn split_command(line: &str) -> (&str, &str) {
    let mut quoted = false;
    for (at, c) in line.char_indices() {
        match c {
            '"' => quoted = !quoted,
            ';' if !quoted => return (&line[..at], &line[at + 1..]),
            '/' if !quoted && line[at..].starts_with("//") => return (&line[..at], ""),
            _ => {}
        }
    }
    (line, "")
}

fn statement(command: &str) -> Option<Statement> {
    let (name, written) = take_word(command)?;
    let (mut words, mut left) = (vec![name], written);
    while let Some((word, after)) = take_word(left) {
        words.push(word);
        left = after;
    }
    let mut statement = Statement::from_words(words)?;
    if statement.arguments.len() > 1 {
        written.trim_start().clone_into(&mut statement.rest);
    }
    Some(statement)
}

fn take_word(text: &str) -> Option<(String, &str)> {
    let text = text.trim_start();
    let Some(mut left) = text.strip_prefix('"') else {
        let end = text
            .find(|c: char| c.is_whitespace() || c == '"')
            .unwrap_or(text.len());
        return (end > 0).then(|| (text[..end].to_owned(), &text[end..]));
    };
    let mut word = String::new();
    loop {
        let (part, after) = left.split_once('"').unwrap_or((left, ""));
        word.push_str(part);
        match after.strip_prefix('"') {
            Some(more) => {
                word.push('"');
                left = more;
            }
            None => return Some((word, after)),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    #[test]
    fn a_server_gets_a_message_or_an_id_in_one_piece() {
        let sent = |line| parse(line)[0].for_server();
        assert_eq!(sent("say /ooc hello :)"), r#"say "/ooc hello :)""#);
        assert_eq!(sent("ban STEAM_0:1:2 5"), r#"ban "STEAM_0:1:2" 5"#);
    }

    fn words(text: &str) -> Vec<Vec<String>> {
        parse(text).iter().map(Statement::words).collect()
    }

    #[test]
    fn commands_split_outside_quotes() {
        assert_eq!(
            words("BIND x \"say a;b // c\"; echo \"\" // no\n\nname \"open"),
            [
                vec!["bind", "x", "say a;b // c"],
                vec!["echo", ""],
                vec!["name", "open"]
            ]
        );
    }

    #[test]
    fn the_rest_is_kept_as_written() {
        assert_eq!(
            parse(r#"lua_run_cl print("a;  b", 1)"#)[0].rest,
            r#"print("a;  b", 1)"#
        );
        assert_eq!(parse(r#"say "hello there""#)[0].rest, "hello there");
    }

    proptest! {
        #![proptest_config(Config {
            rng_seed: RngSeed::Fixed(2), failure_persistence: None, ..Config::default()
        })]

        #[test]
        fn a_quoted_value_reads_back_whole(value in "[a \";/\\\\я]{0,12}") {
            let line = format!("seta x {}", quote(&value));
            prop_assert_eq!(words(&line), [["seta", "x", value.as_str()]]);
        }

        #[test]
        fn a_server_gets_one_command(word in "[a \";/\n]{0,12}") {
            let line = Statement::from_words(vec!["say".into(), word]).unwrap().for_server();
            prop_assert_eq!(parse(&line).len(), 1);
        }
    }
}
