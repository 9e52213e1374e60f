//! The tools as a client is told of them, and the reading of their arguments. Every word here is in each
//! of an agent's prompts.

use rmcp::model::{JsonObject, Tool, ToolAnnotations};
use serde_json::{Value, json};

use super::Launch;

/// The longest name that an error repeats.
const MAX_QUOTED: usize = 40;

#[derive(Clone, Copy, PartialEq)]
pub enum Name {
    Card,
    Check,
    Format,
    Tapes,
    Backtest,
    Start,
    Step,
}

pub struct Declaration {
    pub name: Name,
    word: &'static str,
    description: &'static str,
    required: &'static [Parameter],
    optional: &'static [Parameter],
}

struct Parameter {
    name: &'static str,
    /// As JSON Schema calls it.
    kind: &'static str,
    description: &'static str,
}

const TOPIC: Parameter = Parameter { name: "topic", kind: "string", description: "options, portfolios or markets" };
const DOCUMENT: Parameter = Parameter { name: "document", kind: "string", description: "Whole Kestrel source text" };
const TAPE: Parameter = Parameter { name: "tape", kind: "string", description: "An alias from `tapes`, such as t1" };
const EPISODE: Parameter =
    Parameter { name: "episode", kind: "string", description: "Its tape's alias; needed if several are live" };
const JOURNAL: Parameter = Parameter { name: "journal", kind: "string", description: "A note for your later frames" };
const FLATTEN: Parameter = Parameter { name: "flatten", kind: "boolean", description: "Close all positions" };

const CARD: Declaration = Declaration {
    name: Name::Card,
    word: "card",
    description: "The whole Kestrel language of bounded trading plans. Read it before writing a document.",
    required: &[],
    optional: &[TOPIC],
};
const CHECK: Declaration = Declaration {
    name: Name::Check,
    word: "check",
    description: "Find a document's errors. Gives the text with sure fixes applied, and what each plan will do.",
    required: &[DOCUMENT],
    optional: &[],
};
const FORMAT: Declaration = Declaration {
    name: Name::Format,
    word: "format",
    description: "Lay a document out in the standard way.",
    required: &[DOCUMENT],
    optional: &[],
};
const TAPES: Declaration = Declaration {
    name: Name::Tapes,
    word: "tapes",
    description: "List the market data by alias, with the cash, 1R and limits of every run. Dates are hidden.",
    required: &[],
    optional: &[],
};
const BACKTEST: Declaration = Declaration {
    name: Name::Backtest,
    word: "backtest",
    description: "Simulate a document over a whole tape. Gives a summary of the result.",
    required: &[DOCUMENT, TAPE],
    optional: &[],
};
const START: Declaration = Declaration {
    name: Name::Start,
    word: "start",
    description: "Begin a simulated episode on a tape and get its first frame. Each tape can be played once. \
                  The RISK and activeWindow of a document given here bind the whole episode.",
    required: &[TAPE],
    optional: &[DOCUMENT],
};
const START_IN_ENVELOPE: Declaration = Declaration {
    description: "Begin a simulated episode on a tape and get its first frame. Each tape can be played once. \
                  Send your document with `step`.",
    optional: &[],
    ..START
};
const STEP: Declaration = Declaration {
    name: Name::Step,
    word: "step",
    description: "Answer the frame and run to the next wake. A document replaces the standing one; omit it to keep \
                  that. Gives the next frame, your document's errors, or the final summary.",
    required: &[],
    optional: &[EPISODE, DOCUMENT, JOURNAL, FLATTEN],
};

/// Never both a backtest and an episode, whose future the backtest would show.
pub fn offered(launch: &Launch) -> impl Iterator<Item = &'static Declaration> + use<> {
    let runs: &'static [Declaration] = match (launch.has_episodes, &launch.envelope) {
        (false, _) => &[BACKTEST],
        (true, None) => &[START, STEP],
        (true, Some(_)) => &[START_IN_ENVELOPE, STEP],
    };
    [&CARD, &CHECK, &FORMAT, &TAPES].into_iter().chain(runs)
}

pub fn find(launch: &Launch, word: &str) -> Result<&'static Declaration, String> {
    offered(launch).find(|tool| tool.word == word).ok_or_else(|| {
        let words: Vec<_> = offered(launch).map(|tool| tool.word).collect();
        format!("this server has no tool {}; it has {}", quoted(word), words.join(", "))
    })
}

impl Declaration {
    pub fn tool(&self) -> Tool {
        let property = |p: &Parameter| (p.name.to_owned(), json!({"type": p.kind, "description": p.description}));
        let mut schema = JsonObject::new();
        schema.insert("type".into(), "object".into());
        schema.insert("properties".into(), Value::Object(self.parameters().map(property).collect()));
        if !self.required.is_empty() {
            schema.insert("required".into(), self.required.iter().map(|parameter| parameter.name).collect());
        }
        let is_read_only = !matches!(self.name, Name::Start | Name::Step);
        Tool::new(self.word, self.description, schema).annotate(ToolAnnotations::new().read_only(is_read_only))
    }

    /// Holds arguments to the schema. A null is an argument left out.
    pub fn read(&self, mut given: JsonObject) -> Result<Arguments, String> {
        given.retain(|_, value| !value.is_null());
        for (name, value) in &given {
            let Some(Parameter { kind, .. }) = self.parameters().find(|parameter| parameter.name == name) else {
                let names: Vec<_> = self.parameters().map(|parameter| parameter.name).collect();
                let names = if names.is_empty() { "none".into() } else { names.join(", ") };
                return Err(format!("`{}` has no argument {}; it takes {names}", self.word, quoted(name)));
            };
            if !matches!((*kind, value), ("string", Value::String(_)) | ("boolean", Value::Bool(_))) {
                return Err(format!("`{name}` must be a {kind}"));
            }
        }
        match self.required.iter().find(|parameter| !given.contains_key(parameter.name)) {
            Some(missing) => Err(format!("`{}` needs `{}`: {}", self.word, missing.name, missing.description)),
            None => Ok(Arguments(given)),
        }
    }

    fn parameters(&self) -> impl Iterator<Item = &Parameter> {
        self.required.iter().chain(self.optional)
    }
}

/// Arguments that fit their tool's schema.
pub struct Arguments(JsonObject);

impl Arguments {
    pub fn optional(&self, name: &str) -> Option<&str> {
        self.0.get(name)?.as_str()
    }

    pub fn required(&self, name: &str) -> &str {
        self.optional(name).unwrap_or_default()
    }

    pub fn flag(&self, name: &str) -> bool {
        self.0.get(name) == Some(&Value::Bool(true))
    }
}

pub fn quoted(name: &str) -> String {
    format!("`{}`", &name[..name.floor_char_boundary(MAX_QUOTED)])
}
