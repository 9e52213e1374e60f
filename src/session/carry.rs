//! The only thing that passes from one Session to the next.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::PlanId;
use super::account::Account;
use super::log::{CarryRecord, HeldPosition, Inbox, OwedEvaluation};
use super::orders::Orders;
use super::plans::{Activity, Plans};
use super::settings::Settings;
use super::wakes::{CarriedWakes, Decision, Documents};
use crate::bytecode::{Machine, PlanSource, Program, SavedMachine, lower};
use crate::check::typed::Checked;
use crate::market::{Money, Price, Timestamp, WindowSpan};
use crate::series::{History, Market};

#[derive(Clone, Debug)]
pub struct SessionCarry {
    pub(super) settings: Arc<Settings>,
    /// The standing document, with the state of its series.
    pub(super) machine: Machine,
    pub(super) documents: Documents,
    pub(super) kept: Kept,
}

/// The rooms that are saved as they are.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Kept {
    /// The number of the next Session.
    pub ordinal: u32,
    pub market: Market,
    pub account: Account,
    pub orders: Orders,
    pub plans: Plans,
    /// A window that is still open.
    pub window: Option<WindowSpan>,
    pub owed_evaluation: OwedEvaluation,
    pub wakes: CarriedWakes,
    /// These two are kept only for an author.
    pub history: Option<History>,
    pub inbox: Inbox,
}

/// A carry with its documents as text, apart from the starting one.
#[derive(Serialize, Deserialize)]
pub struct SavedCarry {
    kept: Kept,
    machine: SavedMachine,
    revision: Option<Text>,
    /// The document of each retired plan, and the indices of the plan and its symbol there.
    retired: Vec<(Text, usize, usize)>,
    /// Each answer on its way, and whether it flattens.
    delayed: Vec<(Timestamp, Option<Text>, bool)>,
}

/// A canonical document and its imports.
#[derive(Serialize, Deserialize)]
struct Text(String, Vec<String>);

impl SessionCarry {
    /// What the first Session starts from.
    pub fn first(document: Arc<Checked>, settings: Settings) -> Self {
        let settings = settings.for_document(&document);
        let mut market = Market::new(document.calendar, settings.stale_after, settings.tick_size).with_terms(
            settings.lot,
            settings.multiplier,
            settings.margin,
        );
        let program = Arc::new(lower(document.clone(), &[], settings.fixed_r(&document, None), &mut market));
        Self::with(Arc::new(settings), market, Machine::new(program))
    }

    pub(super) fn with(settings: Arc<Settings>, market: Market, machine: Machine) -> Self {
        let kept = Kept {
            ordinal: 0,
            market,
            account: Account::new(settings.cash),
            orders: Orders::default(),
            plans: Plans::new(&machine.program),
            window: None,
            owed_evaluation: OwedEvaluation::None,
            wakes: CarriedWakes::default(),
            history: None,
            inbox: Inbox::default(),
        };
        Self { documents: Documents::new(machine.program.clone(), &settings), settings, machine, kept }
    }

    pub fn program(&self) -> &Arc<Program> {
        &self.machine.program
    }

    pub fn market(&mut self) -> &mut Market {
        &mut self.kept.market
    }

    /// Keeps from now on what an author is shown.
    pub fn keep_history(&mut self) {
        self.kept.history.get_or_insert_default();
    }

    pub fn has_history(&self) -> bool {
        self.kept.history.is_some()
    }

    pub fn invested(&self) -> Money {
        self.kept.account.invested()
    }

    pub fn positions(&self) -> Box<[HeldPosition]> {
        let Kept { plans, account, market, .. } = &self.kept;
        plans.held_by(&plans.in_order(account.positions().map(|(id, _)| id).collect()), account, market).into()
    }

    /// How far each plan has come towards trading.
    pub fn activity(&self) -> impl Iterator<Item = (&Arc<str>, Activity)> {
        self.kept.plans.activity()
    }

    /// The last Session's first and last price of each symbol that buying and holding would buy.
    pub fn baseline_prices(&self) -> impl ExactSizeIterator<Item = Option<(Price, Price)>> {
        self.documents.starting().baseline.iter().map(|&symbol| self.kept.market[symbol].held_from_the_start())
    }

    /// All that has changed of it but the market history, which follows from the hashed events.
    pub(super) fn record(&self, changed: &[PlanId]) -> CarryRecord<'_> {
        let Kept { market, account, plans, window, owed_evaluation, wakes, .. } = &self.kept;
        CarryRecord {
            cash: account.cash(),
            realized: account.realized(),
            plans: changed.iter().map(|id| plans.record(*id, window.is_some(), account, market)).collect(),
            window: *window,
            is_halted: plans.is_halted() && window.is_some(),
            owed_evaluation: *owed_evaluation,
            wakes_due: wakes.due(self.program()),
            pending: self.documents.delayed().map(|(due, decision)| decision.record(*due)).collect(),
            is_stood_down: plans.is_stood_down(),
        }
    }

    pub fn save(&self) -> SavedCarry {
        let (program, delayed) = (self.program(), self.documents.delayed());
        let retired = program.plans.iter().filter(|plan| plan.is_retired).map(|plan| &plan.source);
        SavedCarry {
            kept: self.kept.clone(),
            machine: self.machine.save(),
            revision: self.documents.is_revision(program).then(|| Text::of(&program.document)),
            retired: retired.map(|source| (Text::of(&source.document), source.plan, source.pair)).collect(),
            delayed: delayed.map(|(due, it)| (*due, it.document.as_deref().map(Text::of), it.flatten)).collect(),
        }
    }

    /// Empty if this build makes another program of its documents.
    pub fn restore(saved: SavedCarry, starting: Arc<Checked>, settings: Settings) -> Option<Self> {
        let SavedCarry { mut kept, machine, revision, retired, delayed } = saved;
        let settings = settings.for_document(&starting);
        let mut program = Arc::new(lower(starting.clone(), &[], settings.fixed_r(&starting, None), &mut kept.market));
        let mut documents = Documents::new(program.clone(), &settings);
        if let Some(revision) = revision {
            let source = |(text, plan, pair): (Text, _, _)| Some(PlanSource { document: text.checked()?, plan, pair });
            let retired = retired.into_iter().map(source).collect::<Option<Vec<_>>>()?;
            let revision = revision.checked()?;
            program = Arc::new(lower(
                revision.clone(),
                &retired,
                settings.fixed_r(&starting, Some(&revision)),
                &mut kept.market,
            ));
        }
        if kept.ordinal > 0 {
            documents.name_in_header(&program.document, &settings);
        }
        for (due, text, flatten) in delayed {
            let document = if let Some(text) = text { Some(text.checked()?) } else { None };
            documents.delay(Decision { document, flatten, stand_down: None }, due);
        }
        Some(Self { settings: Arc::new(settings), machine: Machine::restore(program, machine)?, documents, kept })
    }
}

impl SavedCarry {
    pub fn market(&self) -> &Market {
        &self.kept.market
    }
}

impl Text {
    fn of(document: &Checked) -> Self {
        Self(document.canonical.clone(), document.imports.clone())
    }

    fn checked(&self) -> Option<Arc<Checked>> {
        crate::check::check_saved(&self.0, &self.1).checked.map(Arc::new)
    }
}
