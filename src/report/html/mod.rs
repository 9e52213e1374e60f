//! Pages that need no network: the data as JSON, and the scripts that draw it.

mod holdings;
mod run;

pub use run::{Heading, run_page};
use serde_json::{Value, json};

const POLICY: &str = "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:; \
                      base-uri 'none'; form-action 'none'";

/// Takes the `Grid` that grid.js describes.
pub fn grid_page(grid: &Value) -> String {
    page(grid, &[include_str!("grid.js")])
}

/// Users' text enters only the data, where no `<` is left to end its element.
fn page(data: &Value, scripts: &[&str]) -> String {
    let data = json!({"version": env!("CARGO_PKG_VERSION"), "report": data}).to_string().replace('<', "\\u003c");
    format!(
        r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{POLICY}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>kestrelc</title>
<link rel="icon" href="data:,">
<style>{style}</style>
<body>
<noscript>This report is drawn by a script; allow JavaScript to see it.</noscript>
<script type="application/json" id="data">{data}</script>
<script>{shared}</script>
{scripts}</html>
"#,
        style = include_str!("page.css"),
        shared = include_str!("page.js"),
        scripts = scripts.iter().map(|script| format!("<script>{script}</script>\n")).collect::<String>(),
    )
}
