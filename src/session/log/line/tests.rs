use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};

use super::super::{Fill, Header, HeldPosition, OrderPrice, PlanInstance, Reason, Wake};
use super::*;
use crate::market::{BILLION, Money, Price, Quantity, Side, Symbol, Timestamp};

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
        let (mut writer, mut expected, symbol) = (Drafts::default(), String::new(), Symbol::new(name));
        let (qty, price, fee) = (Quantity(i128::from(amount) * 1000), Price(amount / 100), Money(amount.into()));
        for (seconds, nanos) in times {
            let time = Timestamp(seconds * BILLION + nanos);
            let prices = [OrderPrice::Limit(None), OrderPrice::Limit(Some(price)), OrderPrice::Stop(price), OrderPrice::Touch(price), OrderPrice::Moc(true)];
            let priced = prices[seconds.rem_euclid(5) as usize];
            let (plan, legs) = (PlanInstance(name, 12), [(&symbol, qty), (&symbol, -qty)]);
            let order = Record::Order { time, id: 7, plan, reason, side, legs: &legs[..1 + usize::from(nanos == 1)], price: Some(priced).filter(|_| nanos > 0), standing: amount % 2 == 0 };
            let fill = Record::Fill(Fill { time, plan: name.into(), symbol: symbol.clone(), side, qty, price, fee, reason, order: 1_000_007 });
            let (amend, cancel) = (Record::Amend { time, id: 0, price: priced }, Record::Cancel { time, id: 9, why: name });
            let trade = Record::Trade { time, plan: &name.into(), pnl: fee, best: fee + fee, worst: -fee, leaves_flat: true };
            let wake = Record::Wake(Wake { time, names: vec![name.into(); 1 + usize::from(nanos == 1)].into() });
            let mut header = Header::new(Default::default(), name, &[]);
            if nanos > 0 {
                header.keep_only_hashes();
            }
            let session = Record::Session { format: 2, ordinal: 31, date: "2024-03-04", open: time, close: Timestamp(time.0 / 2), header: &header };
            let receipt = Record::Receipt { time, count: 1, note: Note::NoCosts };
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
                writer.add(&record);
                expected += &(serde_json::to_string(&record).unwrap() + "\n");
            }
        }
        let mut lines = Text::default();
        writer.write(&mut lines);
        prop_assert_eq!(str::from_utf8(lines.take()).unwrap(), expected);
    }
}
