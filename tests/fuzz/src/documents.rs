//! What must hold of any text.

use kestrelc::{CompileError, Duration, Event, Instance, Price, Quantity, Settings, Timestamp};

/// A refusal says something, at a place in the text.
pub fn parse(text: &str) {
    let Err(error) = kestrelc::format(text) else { return };
    assert!(!error.diagnostics().is_empty());
    for diagnostic in error.diagnostics() {
        assert!(text.get(diagnostic.span.clone()).is_some() && !diagnostic.message.is_empty(), "{diagnostic:?}");
    }
}

/// What is accepted runs to a result or an error.
pub fn check(text: &str) {
    let program = match kestrelc::compile(text) {
        Ok(program) => program,
        Err(error) => return assert!(!errors(&error).is_empty(), "{error}"),
    };
    let mut instance = match Instance::new(&program, Settings::default()) {
        Ok(instance) => instance,
        // Only tapes can tell its symbols.
        Err(error) => return assert!(error.to_string().contains("`USING *`"), "{error}"),
    };
    let open: Timestamp = "2024-03-04T14:30:00Z".parse().expect("a time");
    for step in 1..60i32 {
        let (time, price) = (open + Duration::minutes((step / 20 * 1440 + step % 20).into()), 95 + step * step % 11);
        let prices = [price, price + 2, price - 1, price + 1].map(Price::whole);
        let bars =
            ["SPY", "QQQ", "BTCUSD"].map(|name| Event::bar(name, Duration::minutes(1), prices, Quantity::whole(9)));
        if instance.tick(time, &bars).is_err() {
            return;
        }
    }
    drop(instance.finish());
}

/// Formatting twice changes nothing more, and formatting never changes the checker's verdict.
pub fn format(text: &str) {
    let Ok(formatted) = kestrelc::format(text) else { return };
    assert_eq!(kestrelc::format(&formatted).expect("formatted text parses"), formatted);
    let verdict = |text| kestrelc::compile(text).err().as_ref().map(errors);
    assert_eq!(verdict(text), verdict(&formatted), "{formatted}");
}

fn errors(error: &CompileError) -> Vec<&'static str> {
    let mut codes: Vec<_> =
        error.diagnostics().iter().map(|found| found.code).filter(|code| code.starts_with('E')).collect();
    codes.sort_unstable();
    codes.dedup();
    codes
}
