//! Text to AST and back. Parsing always gives a tree; it knows no names or types.
