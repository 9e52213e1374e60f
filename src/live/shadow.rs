//! Gives each order of a run at a broker to a simulator of its own, to set the two fills side by side.

use std::collections::VecDeque;

use indexmap::IndexMap;

use crate::instance::InstanceBlotter;
use crate::market::{Calendar, Event, Money, Overflow, Quantity, Side, Symbol, SymbolId, Terms, Timestamp, Zone};
use crate::report::{civil, counted, gain, table};
use crate::series::Market;
use crate::session::Settings;
use crate::venue::{Client, Command, Execution, OrderId, Owner, Report, Simulator, Stage};

pub struct Shadow {
    settings: Settings,
    /// By the order's number, with the units that are left of it.
    working: IndexMap<u32, (Simulator, VecDeque<Command>, Quantity)>,
    /// What each leg of each order has filled, and for how much.
    fills: Fills,
}

type Fills = IndexMap<(u32, Symbol), (Quantity, Money)>;

/// A Session as one of those simulators sees it.
struct Onlooker<'a> {
    session: &'a dyn Client,
    commands: &'a mut VecDeque<Command>,
    left: &'a mut Quantity,
    fills: &'a mut Fills,
}

impl Shadow {
    pub fn new(settings: Settings) -> Self {
        Self { settings, working: IndexMap::new(), fills: IndexMap::new() }
    }

    pub(super) fn take(&mut self, command: &Command) {
        match command {
            Command::Submit(order) => {
                let Settings { fill, participation, .. } = self.settings;
                let simulator = Simulator::new(fill, self.settings.costs(), participation, true);
                self.working.insert(order.id.number, (simulator, [command.clone()].into(), order.legs.units()));
            }
            Command::Amend(id, _) | Command::Cancel(id) => {
                self.working
                    .get_mut(&id.number)
                    .into_iter()
                    .for_each(|(_, commands, _)| commands.push_back(command.clone()));
            }
            Command::WatchPeak(..) | Command::WatchChain(..) => {}
        }
    }

    /// An order that the broker has filled has until the close to fill here.
    pub(super) fn work(
        &mut self,
        stage: Stage,
        tick: &[Event],
        session: &dyn Client,
        is_working: impl Fn(u32) -> bool,
    ) -> Result<(), Overflow> {
        for (simulator, commands, left) in self.working.values_mut() {
            simulator.work(stage, tick, &mut Onlooker { session, commands, left, fills: &mut self.fills })?;
        }
        self.working.retain(|number, _| stage != Stage::Close || is_working(*number));
        Ok(())
    }

    pub(super) fn open_session(&mut self) {
        self.working.values_mut().for_each(|(simulator, ..)| simulator.open_session());
    }

    /// A row for each real fill.
    pub fn page(&self, result: &InstanceBlotter, zone: &Zone) -> String {
        let mut rows =
            vec![["time", "plan", "", "", "", "", "broker", "simulator", "difference"].map(String::from).to_vec()];
        let (mut total, mut compared) = (Money::ZERO, 0);
        for fill in result.sessions.iter().flat_map(|session| &session.fills) {
            let simulated =
                self.fills.get(&(fill.order, fill.symbol.clone())).and_then(|(qty, sum)| sum.per(*qty).ok());
            let scale = Quantity(fill.qty.0 * i128::from(Terms::of(&fill.symbol, Calendar::Nyse, None).multiplier));
            let better = |price| if fill.side == Side::Buy { price - fill.price } else { fill.price - price };
            let difference = simulated.and_then(|price| better(price).times(scale).ok());
            (total, compared) = (total + difference.unwrap_or_default(), compared + usize::from(difference.is_some()));
            rows.push(vec![
                civil(fill.time, zone),
                fill.plan.to_string(),
                fill.reason.name().into(),
                fill.side.name().into(),
                fill.qty.to_string(),
                fill.symbol.to_string(),
                fill.price.padded(),
                simulated.map_or("no fill".into(), |price| price.padded()),
                difference.map(gain).unwrap_or_default(),
            ]);
        }
        let (fills, how) = (counted(compared, "fill"), if total < Money::ZERO { "less" } else { "more" });
        let verdict = format!(
            "On the {fills} that both made, the broker's prices earned {} {how}, before fees.",
            total.abs().dollars()
        );
        format!("Fills beside the simulator's ({zone})\n{}\n{verdict}\n", table("llllrlrrr", &rows))
    }
}

impl Client for Onlooker<'_> {
    fn market(&self) -> &Market {
        self.session.market()
    }

    fn now(&self) -> Timestamp {
        self.session.now()
    }

    fn next_command(&mut self) -> Option<Command> {
        self.commands.pop_front()
    }

    fn report(&mut self, report: Report) -> Result<(), Overflow> {
        let Report::Filled(fill) = report else { return Ok(()) };
        *self.left -= fill.trade.legs.units();
        for (leg, (price, _)) in fill.trade.legs.iter().zip(&fill.trade.prices) {
            let name = |symbol: SymbolId| self.session.market().name(symbol).clone();
            let (qty, sum) = self.fills.entry((fill.order.number, name(leg.symbol))).or_default();
            (*qty, *sum) = (*qty + leg.qty.abs(), *sum + price.times(leg.qty.abs())?);
        }
        Ok(())
    }

    fn place_in_line(&self, _: Owner, _: bool) -> (i64, u32) {
        (0, 0)
    }

    fn most_units(&mut self, _: OrderId, _: Execution) -> Result<Quantity, Overflow> {
        Ok(*self.left)
    }
}
