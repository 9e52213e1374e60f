//! The simulated exchange. It keeps each owner's orders, and finds those that a tick concerns.

mod entries;
mod fills;
mod liquidity;
mod matching;
mod off_tape;
mod opportunity;
#[cfg(test)]
mod tests;
mod working;

use smallvec::SmallVec;

use liquidity::Liquidity;
pub use working::FillModel;
use working::Working;

use super::{Client, Command, Costs, Kind, Order, OrderId, Owner, PriceBand, Report, Stage};
use crate::market::{Event, List, Number, Overflow, Price, Side, SymbolId, Timestamp, rarely};
use crate::series::Market;

/// With more groups than this, one that empties gives its list of orders to `spare`.
const FEW_GROUPS: usize = 16;

pub struct Simulator {
    model: FillModel,
    costs: Costs,
    liquidity: Liquidity,
    /// Without them, every order meets every event of its symbol.
    uses_bands: bool,
    /// By owner.
    groups: Vec<Group>,
    listings: Listings,
    /// The owners whose orders have changed since their bands were worked out.
    changed: Vec<Owner>,
    /// Their symbols, while those are worked out again.
    stale: Vec<SymbolId>,
    awaiting_chain: Vec<(Owner, SymbolId)>,
    /// The orders that fill at the close, and those that fill at once.
    at_close: Vec<OrderId>,
    at_once: Vec<OrderId>,
    /// Whether it has been sent an entry that sells shares.
    has_shorts: bool,
    /// Whether an entry has come since the tick's turns were listed.
    has_new_entry: bool,
    /// Kept, so that a tick allocates nothing.
    turns: Vec<matching::Turn>,
    /// The lists of groups that have emptied. The latest is still in the cache, where a group's own would not be.
    spare: Vec<Vec<Working>>,
}

/// One owner's orders.
#[derive(Default)]
struct Group {
    orders: Vec<Working>,
    peak: Option<(SymbolId, Price)>,
    /// The time and the signed price of its latest entry.
    last_entry: Option<(Timestamp, Price)>,
    /// Where it is listed.
    symbols: SmallVec<[SymbolId; 4]>,
}

#[derive(Default)]
struct Listings {
    /// By symbol, as far as the last that has had an order.
    all: Vec<Listing>,
    with_owners: usize,
}

#[derive(Default)]
struct Listing {
    owners: SmallVec<[Owner; 4]>,
    band: PriceBand,
    is_stale: bool,
}

impl Simulator {
    pub fn new(model: FillModel, costs: Costs, participation: Option<Number>, uses_bands: bool) -> Self {
        let (groups, listings, changed, stale, awaiting_chain, at_close, at_once, turns) = Default::default();
        let (liquidity, has_shorts, has_new_entry) = (Liquidity::new(participation), false, false);
        Self {
            model,
            costs,
            liquidity,
            uses_bands,
            groups,
            listings,
            changed,
            stale,
            awaiting_chain,
            at_close,
            at_once,
            has_shorts,
            has_new_entry,
            turns,
            spare: Vec::new(),
        }
    }

    /// A group that is about to change.
    #[inline(always)]
    fn edit(&mut self, owner: Owner) -> &mut Group {
        if self.changed.last() != Some(&owner) {
            self.changed.push(owner);
        }
        self.groups.grown_to(owner.index())
    }

    /// Gives whether it was there.
    #[inline(always)]
    fn remove(&mut self, id: OrderId) -> bool {
        let orders = &mut self.edit(id.owner).orders;
        orders.iter().position(|working| working.order.id == id).map(|index| orders.delete(index)).is_some()
    }

    /// Makes a report, and takes the commands that follow from it.
    #[inline(always)]
    fn report(&mut self, report: Report, client: &mut impl Client) -> Result<(), Overflow> {
        client.report(report)?;
        self.obey(client)
    }

    #[inline(always)]
    fn obey(&mut self, client: &mut impl Client) -> Result<(), Overflow> {
        while let Some(command) = client.next_command() {
            self.carry_out(command, client)?;
        }
        Ok(())
    }

    #[inline(never)]
    fn carry_out(&mut self, command: Command, client: &mut impl Client) -> Result<(), Overflow> {
        match command {
            Command::Submit(order) => {
                let id = order.id;
                self.has_new_entry |= order.role.may_open();
                match order.kind {
                    Kind::OnClose => self.at_close.push(id),
                    Kind::Market if self.model == FillModel::LastPrice => self.at_once.push(id),
                    _ => {}
                }
                self.add(order);
            }
            Command::Amend(id, change) => {
                if matches!(change, super::Change::Price(Kind::LastPrice(_), _)) {
                    self.at_close.push(id);
                }
                if let super::Change::Size(legs) = &change {
                    legs.each(|leg| self.list(leg.symbol, id.owner));
                }
                if let Some(working) = self.edit(id.owner).find(id) {
                    working.amend(change, client.market(), client.now());
                }
            }
            Command::Cancel(id) => {
                self.remove(id);
                client.report(Report::Cancelled(id))?;
            }
            Command::WatchPeak(owner, peak) => {
                self.edit(owner).peak = peak;
                peak.into_iter().for_each(|(symbol, _)| self.list(symbol, owner));
            }
            Command::WatchChain(owner, symbol) => {
                self.edit(owner);
                self.awaiting_chain.push((owner, symbol));
            }
        }
        Ok(())
    }

    fn list(&mut self, symbol: SymbolId, owner: Owner) {
        self.listings.list(symbol, owner, &mut self.groups.grown_to(owner.index()).symbols);
    }

    /// A new order only narrows the bands of its symbols.
    #[inline(always)]
    fn add(&mut self, order: Order) {
        let band = if self.uses_bands { order.band() } else { PriceBand::CLOSED };
        let group = self.groups.grown_to(order.id.owner.index());
        order.legs.each(
            #[inline(always)]
            |leg| {
                self.has_shorts |= order.role.may_open() && !leg.is_long() && !leg.is_option();
                self.liquidity.prefetch(leg.symbol);
                let listing = self.listings.list(leg.symbol, order.id.owner, &mut group.symbols);
                listing.band = listing.band.within(band);
            },
        );
        if group.orders.capacity() == 0 {
            group.orders = self.spare.pop().unwrap_or_default();
        }
        group.orders.push_new(|| Working::new(order));
    }

    /// Works out the band of each symbol of the changed owners once, however many share it.
    #[inline(always)]
    fn relist(&mut self) {
        if !self.changed.is_empty() {
            self.relist_changed();
        }
    }

    #[inline(never)]
    fn relist_changed(&mut self) {
        while let Some(owner) = self.changed.pop() {
            let (has_many, group) = (self.groups.len() > FEW_GROUPS, &mut self.groups[owner.index()]);
            if has_many && group.orders.is_empty() && group.orders.capacity() > 0 {
                self.spare.push(std::mem::take(&mut group.orders));
            }
            for &symbol in &group.symbols {
                if !std::mem::replace(&mut self.listings.all[symbol.index()].is_stale, true) {
                    self.stale.push(symbol);
                }
            }
        }
        while let Some(symbol) = self.stale.pop() {
            let (listing, mut band) = (&mut self.listings.all[symbol.index()], PriceBand::OPEN);
            let (owners, mut kept) = (&mut listing.owners[..], 0);
            for index in 0..owners.len() {
                let group = &mut self.groups[owners[index].index()];
                match group.band(symbol) {
                    Some(own) => {
                        band = band.within(if self.uses_bands { own } else { PriceBand::CLOSED });
                        (owners[kept], kept) = (owners[index], kept + 1);
                    }
                    None if group.symbols.len() == 1 => group.symbols.clear(),
                    None => rarely(|| group.symbols.retain(|listed| *listed != symbol)),
                }
            }
            listing.owners.truncate(kept);
            (listing.band, listing.is_stale) = (band, false);
            self.listings.with_owners -= usize::from(kept == 0);
        }
    }
}

impl Listings {
    /// `symbols` are those under which the owner is listed.
    #[inline(always)]
    fn list(&mut self, symbol: SymbolId, owner: Owner, symbols: &mut SmallVec<[SymbolId; 4]>) -> &mut Listing {
        let listing = self.all.grown_to(symbol.index());
        if symbols.iter().all(|known| *known != symbol) {
            symbols.push(symbol);
            self.with_owners += usize::from(listing.owners.is_empty());
            listing.owners.push(owner);
        }
        listing
    }
}

impl Group {
    fn find(&mut self, id: OrderId) -> Option<&mut Working> {
        self.orders.iter_mut().find(|working| working.order.id == id)
    }

    fn has_entries(&self) -> bool {
        self.orders.iter().any(|working| working.order.role.may_open())
    }

    fn closing(&self) -> impl Iterator<Item = &Working> {
        self.orders.iter().filter(|working| !working.order.role.may_open())
    }

    /// Empty if it has no business with the symbol.
    fn band(&self, symbol: SymbolId) -> Option<PriceBand> {
        let peak = self.peak.filter(|(watched, _)| *watched == symbol);
        let mut band = peak.map(|(_, peak)| PriceBand::paying_less_than(Side::paying(peak), peak + Price(1)));
        for working in self.orders.iter().filter(|working| working.order.legs.iter().any(|leg| leg.symbol == symbol)) {
            band = Some(working.band().within(band.unwrap_or_default()));
        }
        band
    }
}

/// What a `Destination` asks of it.
impl Simulator {
    #[inline(always)]
    pub fn take_commands(&mut self, client: &mut impl Client) -> Result<(), Overflow> {
        self.obey(client)?;
        while !self.at_once.is_empty() {
            self.match_at_once(client)?;
        }
        self.relist();
        Ok(())
    }

    #[inline(never)]
    pub fn work(&mut self, stage: Stage, tick: &[Event], client: &mut impl Client) -> Result<(), Overflow> {
        self.take_commands(client)?;
        match (stage, tick) {
            // Compiled for one event, it has few loops left.
            (Stage::BeforeSeries, [_]) => self.match_shares(&tick[..1], &[true, false], client)?,
            _ => self.match_any(stage, tick, client)?,
        }
        self.take_commands(client)
    }

    #[inline(never)]
    fn match_any(&mut self, stage: Stage, tick: &[Event], client: &mut impl Client) -> Result<(), Overflow> {
        match stage {
            Stage::BarOpens | Stage::BeforeSeries => {
                self.match_shares(tick, if stage == Stage::BarOpens { &[true] } else { &[true, false] }, client)
            }
            Stage::AfterSeries => self.match_options(tick, client),
            Stage::Close => self.match_at_close(client),
            Stage::BetweenTicks => Ok(()),
        }
    }

    pub fn open_session(&mut self) {
        self.awaiting_chain.clear();
        self.at_close.clear();
        for (owner, group) in (0..).zip(if self.listings.with_owners > 0 { &mut self.groups[..] } else { &mut [] }) {
            for working in &mut group.orders {
                self.changed.extend(working.open_session().then_some(Owner(owner)));
            }
        }
        self.relist();
    }

    #[inline(always)]
    pub fn band(&self, symbol: SymbolId) -> PriceBand {
        match self.listings.all.get(symbol.index()) {
            _ if !self.awaiting_chain.is_empty() => PriceBand::CLOSED,
            Some(listing) => listing.band,
            None => PriceBand::OPEN,
        }
    }

    #[inline(always)]
    pub fn is_idle(&self, tick: &[Event], market: &Market) -> bool {
        match tick {
            _ if !self.awaiting_chain.is_empty() => false,
            _ if self.listings.with_owners == 0 => true,
            [event] => self.band(event.symbol).holds(event, market),
            _ => tick.iter().all(|event| self.band(event.symbol).holds(event, market)),
        }
    }
}
