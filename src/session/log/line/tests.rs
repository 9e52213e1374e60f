use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};

use super::super::{FillRecord, Header, HeldPosition, OrderPrice, PlanInstance, Reason};
use super::*;
use crate::market::{BILLION, Duration, Money, Price, Quantity, Side, Symbol, SymbolId, Timestamp};
use crate::session::PlanId;

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]
    #[test]
    fn the_bytes_are_serdes(
        times in prop::collection::vec((-2_000_000_000..4_000_000_000i64, select(&[0, 1, 250_000_000][..])), 3),
        name in select(&["a", "dip-2:BRK.B", "qu\"ote\\", "żółw\t", "żółw", "forty-letters-is-the-longest-name-by-hand"][..]),
        amount in any::<i64>(),
        reason in select(&[Reason::Entry, Reason::Reload, Reason::Tp, Reason::Stop, Reason::Exit, Reason::Flatten, Reason::Halt, Reason::Expiry][..]),
        side in select(&[Side::Buy, Side::Sell][..]),
    ) {
        let (mut drafts, mut expected, symbol) = (Drafts::default(), String::new(), Symbol::new(name));
        let (qty, price, fee) = (Quantity(i128::from(amount) * 1000), Price(amount / 100), Money(amount.into()));
        let text = name.into();
        let (of_plan, of_symbol) = (Name::of_plan(PlanId(3), &text), Name::of_symbol(SymbolId(3), &symbol));
        for (seconds, nanos) in times {
            let time = Timestamp(seconds * BILLION + nanos);
            let prices = [OrderPrice::Limit(None), OrderPrice::Limit(Some(price)), OrderPrice::Stop(price), OrderPrice::Touch(price), OrderPrice::Moc(true)];
            let priced = prices[seconds.rem_euclid(5) as usize];
            let (plan, legs) = (PlanInstance(of_plan, 12), [(of_symbol, qty), (of_symbol, -qty)]);
            let order = Record::Order { time, id: 7, plan, reason, side, legs: &legs[..1 + usize::from(nanos == 1)], price: Some(priced).filter(|_| nanos > 0), standing: amount % 2 == 0 };
            let fill = Record::Fill(FillRecord { time, plan: of_plan, symbol: of_symbol, side, qty, price, fee, reason, order: 1_000_007 });
            let (amend, cancel) = (Record::Amend { time, id: 0, price: priced }, Record::Cancel { time, id: 9, why: name });
            let trade = Record::Trade { time, plan: of_plan, pnl: fee, best: fee + fee, worst: -fee };
            let wake = Record::Wake { time, names: if nanos == 1 { "dip\nfill" } else { name } };
            let mut header = Header::new(Default::default(), name, &[]);
            if nanos > 0 {
                header.keep_only_hashes();
            }
            let session = Record::Session { format: 2, ordinal: 31, date: "2024-03-04", open: time, close: Timestamp(time.0 / 2), header: &header };
            let receipt = Record::Receipt { time, count: 1, note: if nanos == 0 { Note::NoCosts } else { Note::WakeDropped { wakes: 12, spacing: Duration(nanos * 4) } } };
            let (held, count) = (HeldPosition { plan: name.into(), symbol: symbol.clone(), qty, mark: price }, seconds.rem_euclid(30) as usize);
            let equity = EquityRange { open: fee, high: Money(qty.0), low: -fee, close: Money(1), drawdown: Money::ZERO };
            let settlement = Settlement { events: 1 << 40, events_sha256: "a".repeat(64), equity, positions: vec![held; count], ..Settlement::default() };
            let position = |index: usize| PositionRecord {
                legs: [(&symbol, qty, fee)].into(), entered: -qty, opened: time, fills: 2, realized: -fee, stop: (index > 1).then_some(-price), peak: price,
                trails: Vec::new(), targets: Vec::new(), parts: Vec::new(), owed_exit: None, reloads: vec![0; usize::from(index == 25)], rolls: Vec::new(), next_ticket: None,
            };
            let plans = (0..count).map(|index| PlanRecord { plan: name, entries_filled: 1, position: (index > 0).then(|| position(index)) }).collect();
            let owed_evaluation = match count % 4 { 0 => OwedEvaluation::None, kind => OwedEvaluation::ClosingTick { is_due: kind > 1, is_daily: kind == 2 } };
            let carry = CarryRecord { cash: fee, realized: -fee, plans, window: None, is_halted: false, owed_evaluation, wakes_due: Vec::new(), pending: Vec::new(), is_stood_down: false };
            for record in [session, receipt, order, amend, cancel, fill, trade, wake, Record::Settle(&settlement), Record::Carry(&carry)] {
                if !drafts.add_brief(&record) {
                    drafts.add_line(&record);
                }
                expected += &(serde_json::to_string(&record).unwrap() + "\n");
            }
        }
        let mut writer = Writer::default();
        writer.write(&mut drafts, |_| {});
        prop_assert_eq!(str::from_utf8(writer.lines.take()).unwrap(), expected);
    }
}
