//! Ranks and totals over a watchlist. A group's code runs when one of them is read, once for all its symbols.

use std::cmp::Ordering;
use std::sync::Arc;

use super::maps::IndexMap;
use super::op::{Instruction, Register};
use crate::market::Timestamp;
use crate::series::Value;

/// For each symbol, its value and whether it is ranked.
pub type Members = Arc<[[Register; 2]]>;

/// Each group's members, and the code that brings them up to date.
pub type Groups = IndexMap<Members, Arc<[Instruction]>>;

/// Behind every rank, so that `rank(x, c) <= n` is false for any n.
const LEFT_OUT: Value = Value(f64::INFINITY);

/// What has been worked out of each group. It follows from the registers, and is not saved.
#[derive(Clone, Debug, Default)]
pub struct Tallies {
    pub groups: Vec<Tally>,
    /// Counts the times that the registers may have changed within a tick.
    pub changes: u64,
}

#[derive(Clone, Debug)]
pub struct Tally {
    members: Members,
    pub code: Arc<[Instruction]>,
    /// The tick, time and count of changes at which `values` were read.
    pub read_at: Option<(u64, Timestamp, u64)>,
    values: Vec<(Value, bool)>,
    pub total: Value,
    /// Empty until one is asked for.
    ranks: Vec<Value>,
}

impl Tallies {
    pub fn new(groups: &Groups) -> Self {
        let tally = |(members, code): (&Members, &Arc<[Instruction]>)| Tally {
            members: members.clone(),
            code: code.clone(),
            read_at: None,
            values: Vec::new(),
            total: Value::ZERO,
            ranks: Vec::new(),
        };
        Self { groups: groups.iter().map(tally).collect(), changes: 0 }
    }
}

impl Tally {
    /// Takes in the members' registers. The ranks stand if none has moved.
    pub fn read(&mut self, registers: &[Value]) {
        let values =
            self.members.iter().map(|[value, ranked]| (registers[value.index()], registers[ranked.index()].is_true()));
        if !values.clone().eq(self.values.iter().copied()) {
            self.values.clear();
            self.values.extend(values);
            self.total = self
                .values
                .iter()
                .map(|(value, _)| *value)
                .filter(|value| value.is_known())
                .fold(Value::ZERO, Value::plus);
            self.ranks.clear();
        }
    }

    pub fn rank(&mut self, member: usize) -> Value {
        if self.ranks.is_empty() {
            let values = &self.values;
            self.ranks.extend(values.iter().map(|(value, _)| if value.is_known() { LEFT_OUT } else { *value }));
            let mut order: Vec<_> = (0..values.len()).filter(|at| values[*at].1 && values[*at].0.is_known()).collect();
            // The sort is stable, so ties keep the order of `USING`.
            order.sort_by(|a, b| values[*b].0.0.partial_cmp(&values[*a].0.0).unwrap_or(Ordering::Equal));
            order.into_iter().zip(1..).for_each(|(at, rank)| self.ranks[at] = Value::from(rank));
        }
        self.ranks[member]
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::super::{Context, Fact, Machine, Program, lower};
    use super::*;
    use crate::check::{Options, check};
    use crate::market::{Calendar, Duration};
    use crate::series::Market;

    /// Gives each plan's `basis`, and counts how often one is asked for.
    struct Book {
        market: Market,
        bases: Vec<f64>,
        reads: Cell<usize>,
    }

    impl Context for Book {
        fn market(&self) -> &Market {
            &self.market
        }

        fn now(&self) -> Timestamp {
            Timestamp(0)
        }

        fn fact(&self, fact: Fact, _: Timestamp) -> Value {
            let Fact::Trade(plan, _) = fact else { return Value::UNKNOWN };
            self.reads.set(self.reads.get() + 1);
            Value::from_f64(self.bases[plan as usize])
        }
    }

    fn holding(size: &str, bases: &[f64]) -> (Machine, Book) {
        let symbols = Vec::from_iter((0..bases.len()).map(|n| format!("S{n}"))).join(", ");
        let text = format!("USING {symbols} PLAN a budget 1R WHEN gap > 0 DO hold {size}");
        let document = check("plan.kst", &text, &Options::default()).checked.unwrap();
        let mut market = Market::new(Calendar::Nyse, Duration::DAY, None);
        let machine = Machine::new(Arc::new(lower(Arc::new(document), &[], None, &mut market)));
        (machine, Book { market, bases: bases.into(), reads: Cell::new(0) })
    }

    fn sizes((machine, book): &mut (Machine, Book)) -> String {
        let program = machine.program.clone();
        let sizes = program.plans.iter().map(|plan| machine.read(&plan.tickets[0].legs[0].size, book));
        Vec::from_iter(sizes.map(|size| size.to_f64().map_or("?".into(), |size| size.to_string()))).join(" ")
    }

    #[test]
    fn ties_go_by_the_list_and_those_left_out_come_last() {
        let of = |size| sizes(&mut holding(size, &[5.0, 9.0, f64::NAN, 5.0, 7.0]));
        assert_eq!(of("rank(basis)"), "3 1 ? 4 2");
        assert_eq!(of("if(rank(basis, basis < 8) <= 1000000, rank(basis, basis < 8), 0)"), "2 0 ? 3 1");
        assert_eq!(of("rank(-rank(basis))"), "3 1 ? 4 2");
        assert_eq!(of("rank(basis) of S4"), "2 2 2 2 2");
        assert_eq!(of("rank(basis) of OTHER"), "? ? ? ? ?");
        assert_eq!(of("total(basis > 5)"), "2 2 2 2 2");
        assert_eq!(of("total(position)"), "26 26 26 26 26");
    }

    #[test]
    fn a_rank_is_worked_out_once_for_all_and_only_when_read() {
        let mut run = holding("rank(basis)", &[1.0, 2.0, 3.0]);
        run.0.evaluate(&run.1);
        assert_eq!(run.1.reads.get(), 0);
        assert_eq!((sizes(&mut run), run.1.reads.get()), ("3 2 1".into(), 3));
        run.1.bases[0] = 4.0;
        run.0.evaluate(&run.1);
        assert_eq!((sizes(&mut run), run.1.reads.get()), ("1 3 2".into(), 6));
    }

    #[test]
    fn a_program_grows_as_its_watchlist_does() {
        let size = |program: &Program| {
            let routines = program.plans.iter().map(|plan| plan.tickets[0].legs[0].size.code.len());
            let effects = program.effects.by_symbol.values().map(Vec::len);
            program.ops.len()
                + routines.chain(effects).chain(program.groups.values().map(|code| code.len())).sum::<usize>()
        };
        let of =
            |count| size(&holding("rank(spot) + rank(sma(9, 1d, close - total(close)))", &vec![0.0; count]).0.program);
        assert_eq!(of(300) - of(200), of(200) - of(100));
    }

    #[test]
    fn a_revision_keeps_the_history_of_a_rank_over_the_same_list() {
        let program = |count| holding("sma(9, 1d, rank(close))", &vec![0.0; count]).0.program;
        let is_all_kept = |new: usize| program(new).counterparts(&program(3)).iter().all(Option::is_some);
        assert!(is_all_kept(3) && !is_all_kept(2));
    }
}
