; Of two patterns for one node, the later counts. Editors share no flag for letter case, hence the [aA].

(comment) @comment
(identifier) @variable
(name) @type
(tag) @label
(symbol) @string.special.symbol
(path) @string.special.path
[(amount) (strike) (time) (period) (countdown)] @number
[(zone) (day_list)] @constant.builtin

[
  "IMPORT" "USING" "PARAM" "LET" "REGIME" "BAND" "barsInterval" "activeWindow" "RISK" "VIEW" "WAKE" "PLAN"
  "GRADE" "WHEN" "DO" "ALSO" "RELOAD" "WRITE" "ROLL" "TP" "STOP" "EXIT" "INVALIDATE" "CANCEL-IF" "ARM"
  "INPUT"
] @keyword

[
  "budget" "ttl" "repeat" "priority" "FROM" "signal" "exec" "crypto" "scalp" "day" "swing" "position"
  "spacing" "backstop" "wakes" "daily" "onClose" "flatten" "hold" "day-loss" "halt" "tape" "levels" "chain"
  "plans" "fills" "journal" "show" "inMinutes" "atClockET" "atClockUTC" "every" "DELIVER" "wakes/day" "all"
  "OVER" "FILL" "VS" "ungated" "null" "BY" "SWEEP" "step" "buy" "sell" "C" "P" "max" "frac" "trail" "peg"
  "fix" "cap" "floor" "esc" "weekday" "phase" "open" "mid" "close" "once" "for" "short" "shorts"
  "allowance" "positions" "per-symbol" "symbols" "urgent" "futures" "forex" "on"
] @keyword.modifier

[
  "AND" "OR" "NOT" "held" "within" "crosses" "above" "below" "of"
] @keyword.operator

["true" "false"] @boolean
["+" "-" "*" "/" "<" "<=" ">" ">=" "==" "!=" "=" "@" "->" ".."] @operator
["(" ")" "{" "}"] @punctuation.bracket
["," ":" "."] @punctuation.delimiter

((identifier) @constant.builtin
  (#match? @constant.builtin "^([aA][tT][mM]|[mM][kK][tT]|[mM][oO][cC]|[pP][1-9][0-9]?)$"))

([(identifier) (member)] @variable.builtin
  (#match? @variable.builtin "^([sS][pP][oO][tT]|[bB][iI][dD]|[aA][sS][kK]|[mM][iI][dD]|[lL][aA][sS][tT]|[sS][pP][rR][eE][aA][dD]|[hH][oO][dD]|[lL][oO][dD]|[oO][pP][eE][nN]|[pP][rR][iI][oO][rR]_[cC][lL][oO][sS][eE]|[pP][rR][iI][oO][rR]_[hH][iI][gG][hH]|[pP][rR][iI][oO][rR]_[lL][oO][wW]|[pP][rR][eE]_[hH][iI][gG][hH]|[pP][rR][eE]_[lL][oO][wW]|[pP][rR][eE]_[vV][oO][lL][uU][mM][eE]|[gG][aA][pP]|[vV][wW][aA][pP]|[vV][oO][lL][uU][mM][eE]|[hH][iI][gG][hH]|[lL][oO][wW]|[cC][lL][oO][sS][eE]|[cC][lL][oO][cC][kK]|[tT][iI][mM][eE]_[lL][eE][fF][tT]|[pP][nN][lL]|[pP][oO][sS][iI][tT][iI][oO][nN]|[bB][aA][sS][iI][sS]|[sS][tT][oO][pP]_[dD][iI][sS][tT][aA][nN][cC][eE]|[tT][iI][mM][eE]_[hH][eE][lL][dD]|[dD][aA][yY][sS]_[hH][eE][lL][dD]|[fF][iI][lL][lL][sS][.][aA][vV][gG]_[pP][xX]|[fF][iI][lL][lL][sS][.][lL][aA][sS][tT]_[pP][xX]|[fF][iI][lL][lL][sS][.][cC][oO][uU][nN][tT]|[mM][aA][rR][kK]|[fF][aA][iI][rR]|[iI][nN][tT][rR][iI][nN][sS][iI][cC]|[iI][vV]|[dD][eE][lL][tT][aA]|[dD][tT][eE]|[jJ][oO][iI][nN]|[iI][mM][pP][rR][oO][vV][eE]|[pP][rR][eE][vV]|[mM][oO][nN][tT][hH]_[sS][tT][aA][rR][tT]|[mM][oO][nN][tT][hH]_[eE][nN][dD]|[wW][eE][eE][kK]_[sS][tT][aA][rR][tT]|[wW][eE][eE][kK]_[eE][nN][dD]|[tT][rR][aA][dD][iI][nN][gG]_[dD][aA][yY]|[dD][aA][yY][sS]_[tT][oO]_[mM][oO][nN][tT][hH]_[eE][nN][dD]|[mM][oO][nN][tT][hH]|[eE][qQ][uU][iI][tT][yY]|[cC][aA][sS][hH])$"))

(pricing "STOP" @keyword.modifier)
(param name: (identifier) @constant)
(let name: (identifier) @function (parameters))
(parameters (identifier) @variable.parameter)
(plan_state state: (identifier) @property)
(call function: (identifier) @function.call)

(call function: (identifier) @function.builtin
  (#match? @function.builtin "^([oO][pP][eE][nN]|[hH][iI][gG][hH]|[lL][oO][wW]|[cC][lL][oO][sS][eE]|[vV][oO][lL][uU][mM][eE]|[oO][rR]_[hH][iI][gG][hH]|[oO][rR]_[lL][oO][wW]|[vV][eE][lL][oO][cC][iI][tT][yY]|[sS][mM][aA]|[eE][mM][aA]|[rR][sS][iI]|[sS][tT][dD][eE][vV]|[hH][iI][gG][hH][eE][sS][tT]|[lL][oO][wW][eE][sS][tT]|[aA][tT][rR]|[aA][gG][oO]|[lL][aA][sS][tT]_[wW][hH][eE][nN]|[aA][bB][sS]|[mM][iI][nN]|[mM][aA][xX]|[lL][eE][aA][nN]|[iI][fF]|[sS][uU][mM]|[cC][oO][rR][rR]|[bB][aA][rR][sS]_[sS][iI][nN][cC][eE]|[rR][aA][nN][kK]|[tT][oO][tT][aA][lL]|[sS][qQ][rR][tT]|[lL][oO][gG]|[iI][vV])$"))
