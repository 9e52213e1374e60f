//! The whole language in one short text, for an agent's prompt, and a further text for each topic.

use crate::check::imports::stdlib;

const TOPICS: [(&str, &str); 3] = [
    ("options", include_str!("card-options.md")),
    ("portfolios", include_str!("card-portfolios.md")),
    ("markets", include_str!("card-markets.md")),
];

fn card() -> String {
    include_str!("card.md").replace("{std}", &modules())
}

pub fn card_topics() -> [&'static str; TOPICS.len()] {
    TOPICS.map(|(topic, _)| topic)
}

/// The card of a topic, or without one the whole language's.
pub fn card_of(topic: Option<&str>) -> Result<String, String> {
    let Some(topic) = topic else { return Ok(card()) };
    let found = TOPICS.iter().find(|(name, _)| name.eq_ignore_ascii_case(topic));
    found.map(|&(_, text)| text.into()).ok_or_else(|| format!("the topics are {}", card_topics().join(", ")))
}

fn modules() -> String {
    let lines = stdlib::entries().chunk_by(|a, b| a.module == b.module).map(|entries| {
        let signatures: Vec<_> = entries.iter().map(|entry| entry.signature.replace(' ', "")).collect();
        format!("{}: {}", entries[0].module, signatures.join(" "))
    });
    lines.collect::<Vec<_>>().join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::check::names::builtins::BUILTINS;
    use crate::check::testing::analyse;

    fn cards() -> impl Iterator<Item = String> {
        [card()].into_iter().chain(TOPICS.map(|(_, text)| text.to_owned()))
    }

    #[test]
    fn each_card_fits_in_3000_tokens() {
        for card in cards() {
            let tokens = tiktoken_rs::o200k_base_singleton().encode_ordinary(&card).len();
            assert!(tokens <= 3000, "{tokens} tokens");
        }
    }

    /// An agent may not read `month`.
    #[test]
    fn the_card_names_every_built_in() {
        let card = card();
        let words: Vec<_> = card.split(|c: char| !c.is_alphanumeric() && !"_.".contains(c)).collect();
        for name in BUILTINS.iter().map(|builtin| builtin.name()).filter(|name| *name != "month") {
            assert!(words.iter().any(|word| word.trim_end_matches('.') == name), "{name}");
        }
    }

    #[test]
    fn the_examples_check_clean() {
        for card in cards() {
            let paragraphs = card.split("\n\n").filter(|text| text.starts_with("USING") || text.starts_with("RISK"));
            let lines = card.lines().filter(|line| line.starts_with("USING") && line.contains(" PLAN "));
            for example in paragraphs.chain(lines) {
                assert_eq!(analyse(example).diagnostics, [], "{example}");
            }
        }
    }

    #[test]
    fn each_ticket_of_the_options_card_checks_clean() {
        let tickets = TOPICS[0].1.lines().filter_map(|line| line.strip_prefix("- ")?.split_once(": "));
        for (_, ticket) in tickets {
            let text = format!("USING SPY 30dte PLAN p budget 1R DO {ticket}");
            assert_eq!(analyse(&text).diagnostics, [], "{ticket}");
        }
    }
}
