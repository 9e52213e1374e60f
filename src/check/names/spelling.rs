//! The known name that an unknown one was meant to be.

use indexmap::IndexSet;

use crate::diagnostic::Diagnostic;

/// The error with the nearest of `known` on offer, if any is close to `name`.
pub fn did_you_mean(error: &Diagnostic, name: &str, known: &[&str]) -> Option<Diagnostic> {
    let near = nearest(name, known);
    let meant = *near.first()?;
    if let Some(other) = near.get(1) {
        return Some(error.clone().help(format!("did you mean `{meant}` or `{other}`?")));
    }
    let error = error.clone().help(format!("did you mean `{meant}`?"));
    // `bars_held` is not `days_held`, nor `ema200` `ema20`.
    let is_slip = strsim::osa_distance(&name.to_lowercase(), &meant.to_lowercase()) <= 1
        && name.matches(char::is_numeric).eq(meant.matches(char::is_numeric));
    let span = error.span();
    Some(if is_slip { error.replace_with(meant) } else { error.choice(format!("write `{meant}`"), span, meant) })
}

/// The names fewest slips of the finger away, if any is close.
pub fn nearest<'k>(name: &str, known: &[&'k str]) -> Vec<&'k str> {
    const LONGEST: usize = 64;
    let name = name.to_lowercase();
    let most = (name.len() / 3).clamp(usize::from(name.len() > 2), 3);
    let slips = |candidate: &str| {
        let comparable = name.len() <= LONGEST && candidate.len().abs_diff(name.len()) <= most;
        comparable.then(|| strsim::osa_distance(&name, &candidate.to_lowercase())).filter(|slips| *slips <= most)
    };
    let close: IndexSet<_> = known.iter().filter_map(|candidate| Some((slips(candidate)?, *candidate))).collect();
    let fewest = close.iter().map(|(slips, _)| *slips).min();
    close.into_iter().filter(|(slips, _)| Some(*slips) == fewest).map(|(_, candidate)| candidate).collect()
}
