//! Lowers a checked document, once for each symbol of a watchlist.

use std::sync::Arc;

use super::effects::Effects;
use super::evaluation::Evaluation;
use super::lower_expr::{ExprLowering, Place};
use super::maps::IndexMap;
use super::op::{Fact, Op, Register};
use super::program::*;
use super::sweep::{Sweep, depths};
use crate::check::typed::{
    self, Checked, ExprId, ExprKind, Instruments, OrderKind, Pane, Priority, Size, Strike, TradeSeries, WakeCause,
};
use crate::market::{Duration, Money, Symbol};
use crate::series::{Market, Value};

/// Symbols become indices of `market`. Amounts in R become constants if `r_usd` is known for every Session, and
/// otherwise read `Fact::OneR`. The `retired` plans, of earlier documents, come after the document's own.
pub fn lower(document: Arc<Checked>, retired: &[PlanSource], r_usd: Option<Money>, market: &mut Market) -> Program {
    let own = document
        .plans
        .iter()
        .enumerate()
        .flat_map(|(plan, written)| (0..written.using.pairs.len()).map(move |pair| (plan, pair)));
    let own: Vec<_> = own.map(|(plan, pair)| PlanSource { document: document.clone(), plan, pair }).collect();
    let sources = [own.as_slice(), retired].concat();
    let mut lowering = Lowering::new(&document, &sources, r_usd, market);

    let shown = document.views.iter().map(|view| lowering.shown(view)).collect();
    let wakes = document.wakes.iter().flat_map(|wake| lowering.wake(wake)).collect();
    let baseline = document.using.pairs.iter().map(|pair| lowering.place(pair).exec).collect();
    let plans = lowering.plans(&sources, own.len());
    let lines = lowering.exprs.lines();

    let Lowering { exprs: ExprLowering { builder, feeds, clocks, demands, .. }, triggers } = lowering;
    let mut readers = vec![smallvec::SmallVec::new(); builder.ops.len()];
    for (index, plan) in (0..).zip(&plans) {
        plan.triggers().for_each(|trigger| readers[trigger.index()].push(index));
    }
    let (on_bars, depths) = (builder.on_bars(), depths(&builder.ops, &builder.groups));
    let bar_code = on_bars.iter().flat_map(|block| block.code.iter().map(|instruction| (*instruction, block.feed)));
    let evaluation = builder.on_evaluation(&triggers);
    Program {
        readers,
        effects: Effects::new(
            &Vec::from_iter(builder.ops.iter().copied()),
            &Vec::from_iter(feeds.iter().copied()),
            &plans,
            document.calendar == crate::market::Calendar::Futures,
        ),
        bar_sweep: Sweep::new(bar_code, &depths),
        on_bars,
        on_minute: builder.on_minute(),
        on_evaluation: Evaluation::new(evaluation, &triggers, &builder.ops, &feeds, &plans, &depths),
        ops: builder.ops,
        groups: builder.groups,
        document,
        feeds,
        clocks,
        plans,
        wakes,
        r_usd,
        baseline,
        shown,
        has_inputs: demands.values().any(|own| !own.inputs.is_empty()),
        lines,
        demands,
    }
}

impl PlanSource {
    /// Whether two plans compile to the same, whatever else their documents hold.
    pub(super) fn is_same_as(&self, other: &Self, r_usd: Option<Money>, market: &mut Market) -> bool {
        let [(code, series), (other_code, other_series)] = [self, other].map(|source| {
            let alone = std::slice::from_ref(source);
            let mut lowering = Lowering::new(&source.document, alone, r_usd, market);
            lowering.exprs.is_alone = true;
            let code = lowering.plan(source, 0);
            let ExprLowering { builder, feeds, clocks, .. } = lowering.exprs;
            let watchlists = [&source.written().0.using.pairs, &source.document.using.pairs];
            let groups = Vec::from_iter(builder.groups.into_keys().map(|members| (members, watchlists)));
            (code, (Vec::from_iter(builder.ops), Vec::from_iter(feeds), clocks, groups))
        });
        code.rules() == other_code.rules() && series == other_series
    }

    pub(super) fn written(&self) -> (&typed::Plan, &Instruments) {
        let plan = &self.document.plans[self.plan];
        (plan, &plan.using.pairs[self.pair])
    }
}

struct Lowering<'a> {
    exprs: ExprLowering<'a>,
    triggers: Vec<Register>,
}

impl<'a> Lowering<'a> {
    fn new(document: &'a Checked, sources: &'a [PlanSource], r_usd: Option<Money>, market: &'a mut Market) -> Self {
        let mut instances: IndexMap<String, IndexMap<_, _>> = IndexMap::default();
        for (place, (plan, pair)) in (0..).zip(sources.iter().map(PlanSource::written)) {
            instances.entry(plan.name.clone()).or_default().entry(market.intern(&pair.exec)).or_insert(place);
        }
        let (builder, feeds, clocks, lowered, rosters, demands, is_alone) = Default::default();
        let mut exprs = ExprLowering {
            document,
            market,
            r_usd,
            builder,
            feeds,
            clocks,
            instances,
            lowered,
            rosters,
            is_alone,
            demands,
        };
        // About what a plain plan takes, since these are slow to grow.
        exprs.lowered.reserve(16 * sources.len());
        exprs.builder.ops.reserve(8 * sources.len());
        Self { exprs, triggers: Vec::new() }
    }

    /// All but the first `own` are retired.
    fn plans(&mut self, sources: &'a [PlanSource], own: usize) -> Vec<Arc<PlanCode>> {
        let mut plans = Vec::new();
        for (place, source) in sources.iter().enumerate() {
            if !std::ptr::eq(self.exprs.document, &**source.document) {
                self.exprs.document = &source.document;
                self.exprs.lowered.clear();
                self.exprs.rosters.clear();
            }
            plans.push(PlanCode { is_retired: place >= own, ..self.plan(source, place as u32) });
        }
        let dormant: Vec<usize> = plans[..own].iter().flat_map(|plan| plan.arms.clone()).collect();
        dormant.into_iter().for_each(|plan| plans[plan].starts_dormant = true);
        plans.into_iter().map(Arc::new).collect()
    }

    /// In a watchlist, a `WHEN` wake runs once for each symbol.
    fn wake(&mut self, wake: &typed::Wake) -> Vec<WakeCode> {
        let code = |name: &str, trigger| WakeCode {
            name: name.into(),
            trigger,
            view: wake.view,
            priority: wake.priority,
            budget: wake.budget_per_session,
            is_urgent: wake.is_urgent,
        };
        let timer = match &wake.cause {
            WakeCause::InMinutes(length) => WakeTrigger::InMinutes(*length),
            WakeCause::Every(period) => WakeTrigger::Every(*period),
            WakeCause::AtClock(clock) => {
                let symbol = self.place(&wake.using.pairs[0]).exec;
                self.exprs.demands_on(symbol).times.insert(None);
                WakeTrigger::AtClock(clock.clone())
            }
            WakeCause::When(when) => {
                let each = wake.using.pairs.iter().map(|pair| {
                    let place = self.place(pair);
                    code(&instance_name(&wake.name, &wake.using, pair), WakeTrigger::When(self.trigger(*when, place)))
                });
                return each.collect();
            }
        };
        vec![code(&wake.name, timer)]
    }

    fn place(&mut self, pair: &Instruments) -> Place {
        let (symbol, exec) = (self.exprs.market.intern(&pair.signal), self.exprs.market.intern(&pair.exec));
        Place { symbol, exec, written: None, plan: None, has_every_bar: false }
    }

    fn plan(&mut self, source: &PlanSource, place: u32) -> PlanCode {
        let (plan, pair) = source.written();
        let signal = Place { written: Some(source.plan as u32), plan: Some(place), ..self.place(pair) };
        let exec = Place { symbol: signal.exec, ..signal };
        self.exprs.demands_on(exec.exec).is_traded = true;
        let when = match plan.when {
            Some(when) => self.trigger(when, signal),
            None => self.exprs.builder.constant(true),
        };
        let when_afresh = self.exprs.builder.routine(when);
        let reads_plans = when_afresh.code.iter().any(|step| matches!(step.op, Op::Fact(Fact::Plan(..))));
        let arms = plan.arms.iter().flat_map(|other| self.exprs.plans_named(*other, exec.exec));
        let arms = arms.map(|other| other as usize).collect();
        let mut code = PlanCode {
            name: instance_name(&plan.name, &plan.using, pair).into(),
            exec: exec.exec,
            side: plan.side(),
            budget: plan.budget,
            holds: plan.holds,
            ttl: plan.ttl.clone(),
            repeat: plan.repeat,
            once: plan.once,
            sessions: plan.sessions,
            priority: match plan.priority {
                Priority::Fixed(priority) => Priority::Fixed(priority),
                Priority::Computed(priority) => Priority::Computed(self.routine(priority, signal)),
            },
            source: source.clone(),
            is_retired: false,
            starts_dormant: false,
            arms,
            regime: plan.regime.iter().map(|tag| self.regime_gate(tag, pair)).collect(),
            watched: self.exprs.document.watched_regimes.iter().map(|regime| self.watch(regime, pair)).collect(),
            when,
            when_afresh: reads_plans.then_some(when_afresh),
            conditions: plan.when.map(|when| self.exprs.conditions(when, signal)).unwrap_or_default(),
            tickets: plan.tickets.iter().map(|ticket| self.ticket(ticket, exec)).collect(),
            reloads: (plan.reloads.iter())
                .map(|reload| ReloadCode {
                    when: self.trigger(reload.when, signal),
                    reads_fills: self.reads_fills(reload.when),
                    ticket: self.ticket(&reload.ticket, exec),
                    max: reload.max,
                })
                .collect(),
            write: plan.write.as_ref().map(|ticket| self.ticket(ticket, exec)),
            rolls: (plan.rolls.iter())
                .map(|roll| RollCode {
                    when: self.trigger(roll.when, signal),
                    ticket: self.ticket(&roll.ticket, exec),
                    max: roll.max,
                })
                .collect(),
            targets: (plan.targets.iter())
                .map(|target| TargetCode {
                    level: self.level(target.level, true, exec),
                    frac: target.frac,
                    pricing: target.pricing.as_ref().map(|pricing| self.pricing(pricing, true, exec)),
                })
                .collect(),
            stops: (plan.stops.iter())
                .map(|stop| StopCode {
                    level: self.level(stop.level, false, exec),
                    trails: stop.trails,
                    when: stop.when.map(|when| self.trigger(when, signal)),
                })
                .collect(),
            exits: plan.exits.iter().map(|exit| self.exit(exit, signal, exec)).collect(),
            invalidate: self.any_trigger(&plan.invalidates, signal),
            cancel: self.any_trigger(&plan.cancels, signal),
            exit_triggers: Vec::new(),
        };
        let conditional_stops = code.stops.iter().filter_map(|stop| stop.when);
        let triggers =
            code.exits.iter().map(|exit| exit.when).chain(conditional_stops).chain([code.invalidate, code.cancel]);
        code.exit_triggers =
            triggers.filter(|trigger| self.exprs.builder.value_of(*trigger).is_none_or(Value::is_true)).collect();
        code
    }

    /// A regime reads the document's signal; in a watchlist, the plan's own symbol.
    fn regime_place(&mut self, pair: &Instruments) -> Place {
        let pairs = &self.exprs.document.using.pairs;
        self.place(pairs.iter().find(|listed| *listed == pair).unwrap_or(&pairs[0]))
    }

    fn watch(&mut self, regime: &str, pair: &Instruments) -> (crate::market::SymbolId, Vec<(Register, String)>) {
        let (document, place) = (self.exprs.document, self.regime_place(pair));
        let lines = document.regimes.iter().filter(|line| line.tag.regime == regime);
        let lines = lines.map(|line| (self.trigger(line.when, place), line.tag.tag.clone())).collect();
        (self.exprs.market.intern(&Symbol::new(regime)), lines)
    }

    fn regime_gate(&mut self, wanted: &typed::RegimeTag, pair: &Instruments) -> RegimeGate {
        let (document, place) = (self.exprs.document, self.regime_place(pair));
        let lines = document.regimes.iter().filter(|line| line.tag.regime == wanted.regime);
        RegimeGate {
            lines: lines.map(|line| (self.trigger(line.when, place), line.tag == *wanted)).collect(),
            regime: self.exprs.market.intern(&Symbol::new(&wanted.regime)),
            tag: self.exprs.market.intern(&Symbol::new(&wanted.tag)),
        }
    }

    fn exit(&mut self, exit: &typed::Exit, signal: Place, exec: Place) -> ExitCode {
        let exprs = &self.exprs.document.exprs;
        for expr in exprs.nodes_of(exit.when) {
            let moment = match expr.kind {
                ExprKind::SinceArming(length) => Moment::AfterOpen(length),
                ExprKind::Compare(_, a, b) => match (&exprs[a].kind, &exprs[b].kind) {
                    (ExprKind::TimeOfDay, ExprKind::Clock(clock)) | (ExprKind::Clock(clock), ExprKind::TimeOfDay) => {
                        Moment::At(clock.clone())
                    }
                    (ExprKind::TimeLeft, ExprKind::Const(left)) | (ExprKind::Const(left), ExprKind::TimeLeft) => {
                        Moment::BeforeEnd(Duration(left.0.clamp(0, Duration::DAY.0.into()) as i64))
                    }
                    _ => continue,
                },
                _ => continue,
            };
            self.exprs.demands_on(exec.symbol).times.insert(Some(moment));
        }
        let when = self.trigger(exit.when, signal);
        ExitCode { frac: exit.frac, when, pricing: self.pricing(&exit.pricing, true, exec) }
    }

    fn trigger(&mut self, when: ExprId, place: Place) -> Register {
        use ExprKind::{Phase, SinceArming, TimeLeft, TimeOfDay};
        let exprs = &self.exprs.document.exprs;
        if exprs.nodes_of(when).any(|expr| matches!(expr.kind, TimeOfDay | TimeLeft | SinceArming(_) | Phase(_))) {
            self.exprs.demands_on(place.exec).times.insert(None);
        }
        for (symbol, series) in self.exprs.dated_series(when, place.symbol) {
            self.exprs.demands_on(symbol).dated_series.get_or_insert(series);
        }
        let register = self.exprs.expr(when, place);
        self.triggers.push(register);
        register
    }

    fn any_trigger(&mut self, triggers: &[ExprId], place: Place) -> Register {
        let triggers = triggers.iter().map(|when| self.trigger(*when, place)).collect();
        let any = self.exprs.any(triggers);
        self.triggers.push(any);
        any
    }

    fn reads_fills(&self, when: ExprId) -> bool {
        use TradeSeries::{AverageFillPrice, Basis, FillCount, LastFillPrice};
        let mut kinds = self.exprs.document.exprs.nodes_of(when).map(|expr| &expr.kind);
        kinds.any(|kind| matches!(kind, ExprKind::Trade(Basis | AverageFillPrice | LastFillPrice | FillCount)))
    }

    fn routine(&mut self, id: ExprId, place: Place) -> Routine {
        let result = self.exprs.expr(id, place);
        self.exprs.builder.routine(result)
    }

    fn level(&mut self, level: typed::Level, is_gain: bool, place: Place) -> LevelCode {
        let pegs = level.peg == Some(true);
        let amount = self.routine(level.amount, Place { has_every_bar: pegs, ..place });
        LevelCode { kind: level.kind, amount, pegs, is_gain }
    }

    fn ticket(&mut self, ticket: &typed::Ticket, place: Place) -> TicketCode {
        let legs = ticket.legs.iter().map(|leg| self.leg(leg, place)).collect();
        TicketCode { legs, pricing: self.pricing(&ticket.pricing, false, place) }
    }

    fn leg(&mut self, leg: &typed::Leg, place: Place) -> LegCode {
        let amount = self.exprs.expr(leg.size.amount(), place);
        let (sizing, size) = match leg.size {
            Size::Quantity(_) => (Sizing::Quantity, amount),
            Size::Notional(_) => (Sizing::Notional, amount),
            Size::Risk(_) => (Sizing::Risk, amount),
            Size::OfEquity(_) => {
                let equity = self.exprs.emit(Op::Fact(Fact::Equity));
                (Sizing::OfEquity, self.exprs.emit(Op::Multiply(amount, equity)))
            }
        };
        let option = leg.option.map(|option| OptionCode {
            strike: match option.strike {
                Strike::Offset(strikes) => StrikeCode::Offset(strikes),
                Strike::Delta(delta) => StrikeCode::Delta(delta),
                Strike::Near(price) => StrikeCode::Near(self.routine(price, place)),
            },
            right: option.right,
            days_to_expiry: option.days_to_expiry,
        });
        LegCode { side: leg.side, sizing, size: self.exprs.builder.routine(size), option }
    }

    fn pricing(&mut self, pricing: &typed::Pricing, pegs_by_default: bool, place: Place) -> PricingCode {
        let (kind, place) = (pricing.kind, Place { has_every_bar: pricing.kind == OrderKind::Stop, ..place });
        let mut read = |price: Option<ExprId>| price.map(|price| self.routine(price, place));
        let mut steps = vec![(Duration::ZERO, read(pricing.limit))];
        steps.extend(pricing.escalations.iter().map(|step| (step.after, read(step.limit))));
        steps.sort_by_key(|(after, _)| *after);
        let pegs = pricing.peg.unwrap_or(pegs_by_default && kind == OrderKind::Plain);
        PricingCode { steps, kind, pegs, cap: read(pricing.cap), floor: read(pricing.floor) }
    }

    fn shown(&mut self, view: &typed::View) -> Vec<Shown> {
        let document = self.exprs.document;
        let mut shown = Vec::new();
        for pane in &view.panes {
            let Pane::Show { label, value } = pane else { continue };
            for pair in &document.using.pairs {
                let (label, place) = (instance_name(label, &document.using, pair), self.place(pair));
                shown.push(Shown { label, ty: document.exprs[*value].ty, value: self.routine(*value, place) });
            }
        }
        shown
    }
}

fn instance_name(name: &str, using: &typed::Using, pair: &Instruments) -> String {
    if using.pairs.len() > 1 { format!("{name}:{}", pair.exec) } else { name.to_owned() }
}
