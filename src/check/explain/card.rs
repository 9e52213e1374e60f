//! The whole language in one short text, for an agent's prompt.

use crate::check::imports::stdlib;
use crate::check::names::builtins::{Allowed, BUILTINS};

/// The built-ins whose names say what they are, and so share one line.
const PLAIN: &str = "bid ask mid last spread prior_close prior_high prior_low clock month_start month_end week_start \
                     week_end equity cash ema rsi atr highest lowest corr abs sqrt log min max if time_held iv delta";

/// The built-ins come from the checker's own table, so the card cannot fall behind it. An agent may not read `month`.
pub fn card() -> String {
    let groups: [(&str, &[Allowed]); 3] = [
        ("Series", &[Allowed::Anywhere]),
        ("The plan's open trade", &[Allowed::Plan, Allowed::PlanOrAuthor, Allowed::OptionPlan]),
        ("After @, and in a strike", &[Allowed::OrderPrice, Allowed::Strike]),
    ];
    let builtins = groups.map(|(title, allowed)| {
        let members =
            BUILTINS.iter().filter(|builtin| allowed.contains(&builtin.allowed) && builtin.signature != "month");
        let (plain, others): (Vec<_>, Vec<_>) =
            members.partition(|builtin| PLAIN.split(' ').any(|name| name == builtin.name()));
        let plain: Vec<_> = plain.iter().map(|builtin| builtin.signature).collect();
        let lines = others.iter().map(|builtin| format!("{}: {}", builtin.signature, builtin.meaning));
        let lines: Vec<_> = Some(plain.join(" ")).filter(|line| !line.is_empty()).into_iter().chain(lines).collect();
        format!("\n## {title}\n{}", lines.join("\n"))
    });
    include_str!("card.md").replace("{built-ins}", &builtins.join("\n")).replace("{std}", &modules())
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
    use crate::check::testing::analyse;

    #[test]
    fn the_card_fits_in_2500_tokens() {
        let tokens = tiktoken_rs::o200k_base_singleton().encode_ordinary(&card()).len();
        assert!(tokens <= 2500, "{tokens} tokens");
    }

    #[test]
    fn the_cards_example_checks_clean() {
        let card = card();
        let example = card.split("\n\n").find(|paragraph| paragraph.starts_with("USING")).unwrap();
        assert_eq!(analyse(example).diagnostics, []);
    }
}
