//! What a `PARAM` may hold, and its replacement from outside.

use crate::check::checker::Checker;
use crate::check::typed::Type;
use crate::diagnostic::{Diagnostic, Sources};
use crate::syntax::ast::{self, Expr, ExprKind, Literal, UnaryOp, Unit};
use crate::syntax::{canonical_expression, parse_expression};

/// Puts each new value in its `PARAM`'s place, or says what is wrong with it.
pub fn set(
    mut params: Vec<&mut ast::Definition>,
    values: &[(String, String)],
    sources: &mut Sources,
) -> Result<(), String> {
    for (name, text) in values {
        let flag = format!("--set {name}={text}");
        let parsed = parse_expression(text, sources.add(format!("--set {name}"), text));
        let new_type = literal_type(&parsed.tree).filter(|_| parsed.diagnostics.is_empty());
        let fault = match params.iter_mut().find(|param| param.name.key() == name.trim().to_lowercase()) {
            None => format!("there is no PARAM named `{name}`"),
            Some(param) => match literal_type(&param.value) {
                Some(ty) if new_type != Some(ty) => {
                    format!("`{name}` takes {}, such as {}", ty.described(), ty.examples())
                }
                Some(_) => {
                    param.value = parsed.tree;
                    continue;
                }
                // The document itself is at fault, and the check will say so.
                None => continue,
            },
        };
        return Err(format!("{flag}: {fault}; {}", listed(&params)));
    }
    Ok(())
}

fn listed(params: &[&mut ast::Definition]) -> String {
    let each = params.iter().map(|param| format!("{} = {}", param.name.text, canonical_expression(&param.value)));
    match each.collect::<Vec<_>>().join(", ") {
        list if list.is_empty() => "the document has no PARAM".into(),
        list => format!("the document's PARAMs are {list}"),
    }
}

/// The type of a literal, perhaps with a sign; literals of one type can replace each other.
pub fn literal_type(expr: &Expr) -> Option<Type> {
    Some(match &expr.kind {
        ExprKind::Literal(Literal::Amount(_, unit)) => match unit {
            Unit::Bare => Type::Number,
            Unit::Dollars | Unit::R => Type::Money,
            Unit::Cents | Unit::Pips => Type::Distance,
            Unit::Percent | Unit::BasisPoints => Type::Percent,
            Unit::Multiple => Type::Multiple,
            Unit::Delta => Type::Delta,
            Unit::Dte => Type::Expiry,
        },
        ExprKind::Literal(Literal::Duration { .. } | Literal::Cycle(_)) => Type::Duration,
        ExprKind::Literal(Literal::Clock(..)) => Type::Clock,
        ExprKind::Literal(Literal::Bool(_)) => Type::Bool,
        ExprKind::Name(name) if name.text.eq_ignore_ascii_case("tick") => Type::Duration,
        ExprKind::Name(name) if name.text.eq_ignore_ascii_case("ATM") => Type::Number,
        ExprKind::Unary(sign, inner) if sign.value != UnaryOp::Not && matches!(inner.kind, ExprKind::Literal(_)) => {
            literal_type(inner)?
        }
        _ => return None,
    })
}

impl Checker<'_> {
    pub fn param(&mut self, param: &ast::Definition) -> Option<()> {
        let names_a_definition =
            matches!(&param.value.kind, ExprKind::Name(name) if self.scope.values.find(name).is_some());
        if literal_type(&param.value).is_some() && !names_a_definition || matches!(param.value.kind, ExprKind::Invalid)
        {
            return Some(());
        }
        let error = Diagnostic::error("E0311", param.value.span, "a PARAM holds one literal")
            .label("this is a formula")
            .help(format!("write a value such as `10`, `1%` or `5m`, or make it `LET {} = …`", param.name.text));
        self.refuse(error)
    }
}

#[cfg(test)]
mod tests {
    use crate::check::testing::{accepted, rules};
    use crate::check::{Analysis, Options, check};

    const TEXT: &str = "USING XYZ PARAM n = 10 PARAM room = -1% PLAN a budget 1R DO buy n STOP room";

    fn with(name: &str, value: &str) -> Analysis {
        check("plan.kst", TEXT, &Options { set: vec![(name.into(), value.into())], ..Options::default() })
    }

    rules! { formula "E0311" ["PARAM n = 2 * 5\n~ DO buy n"] }

    #[test]
    fn setting_a_param_is_the_same_as_editing_it() {
        let set = with("N", "12").checked.unwrap();
        assert_eq!(set.canonical, accepted(&TEXT.replace("10", "12")).canonical);
        assert_ne!(set.canonical, accepted(TEXT).canonical);
    }

    #[test]
    fn a_wrong_name_or_value_is_wrong_usage() {
        for (name, value) in [("m", "1"), ("n", "1%"), ("n", "1 +"), ("n", ""), ("n", "spot"), ("room", "2")] {
            let message = with(name, value).usage_error.unwrap();
            assert!(message.ends_with("the document's PARAMs are n = 10, room = -1%"), "{message}");
        }
    }

    #[test]
    fn a_value_that_breaks_a_rule_is_pointed_at() {
        let Analysis { sources, diagnostics, .. } = with("n", "1.5");
        assert_eq!((diagnostics[0].code, sources.name(diagnostics[0].span().file)), ("E0313", "--set n"));
    }
}
