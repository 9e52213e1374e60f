//! The crate's exports, as a program that embeds it would use them.

use kestrelc::{
    Answer, Author, Duration, Event, Frame, Instance, Money, NoAnswer, Price, Quantity, Settings, Tape, TapeSettings,
    Timestamp,
};

use crate::visit::Visit;

const PLAN: &str = "USING XYZ PLAN a budget 1R WHEN spot > 50 DO buy 10 STOP -5% GRADE all BY weekday";

fn open() -> Timestamp {
    "2024-03-04T14:30:00Z".parse().unwrap()
}

fn bar(price: i32) -> Event {
    Event::bar("xyz", Duration::minutes(1), [Price::whole(price); 4], Quantity::whole(70))
}

#[test]
fn ticks_a_tape_and_the_binary_give_one_id() {
    let rows =
        [50, 51, 52, 55].iter().enumerate().map(|(at, p)| format!("2024-03-04T14:3{at}:00Z,{p},{p},{p},{p},70\n"));
    let visit = Visit::new()
        .file("plan.kst", PLAN)
        .file("tape.csv", format!("time,open,high,low,close,volume\n{}", rows.collect::<String>()));
    let printed = visit.run("run plan.kst tape.csv --json").exits(0).json();

    let program = kestrelc::compile(PLAN).unwrap();
    let tape = || Tape::open(&program, &[visit.path("tape.csv").to_str().unwrap()], &TapeSettings::default()).unwrap();
    let whole = Instance::new(&program, Settings::default()).unwrap().run(tape()).unwrap();
    let loaded = tape().load().unwrap();
    let in_memory =
        |text: &str| Instance::new(&kestrelc::compile(text).unwrap(), Settings::default())?.run_loaded(&loaded);
    assert!(in_memory(&PLAN.replace("XYZ", "ABC")).unwrap_err().to_string().contains("does not use ABC"));
    assert!(in_memory(&PLAN.replace("XYZ", "XYZ crypto")).unwrap_err().to_string().contains("another calendar"));
    let mut instance = Instance::new(&program, Settings::default()).unwrap();
    for (minute, price) in (1..).zip([50, 51, 52, 55]) {
        instance.tick(open() + Duration::minutes(minute), &[bar(price)]).unwrap();
        assert_eq!(instance.fills().len(), usize::from(minute >= 3));
    }
    assert_eq!(whole.pnl, Money::whole(30));
    assert_eq!(in_memory("USING XYZ PLAN other budget 1R WHEN spot > 99 DO buy 1").unwrap().pnl, Money::whole(0));
    for result in [whole, in_memory(PLAN).unwrap(), in_memory(PLAN).unwrap(), instance.finish().unwrap()] {
        assert_eq!(serde_json::to_value(result).unwrap(), printed);
    }
}

#[test]
fn a_loaded_tape_of_any_kind_gives_the_ids_of_its_files() {
    let kinds = [
        ("SYNTH crypto", "--crypto --bar 15m"),
        ("SYNTH", "--crypto --bar 1h"),
        ("SYNTH", "--bar 1d"),
        ("SYNTH", "--symbol SYNTH --symbol OTHER --kind trades"),
        ("SYNTH", "--options --strikes 1 --bar 30m"),
    ];
    for (using, flags) in kinds {
        let visit = Visit::new();
        visit.run(&format!("tape synth --seed 1 --sessions 3 {flags} -o tape.jsonl")).exits(0);
        let program = kestrelc::compile(&format!("USING {using} PLAN a budget 1R DO buy 1 STOP -1%")).unwrap();
        let tape = || Tape::open(&program, &[visit.path("tape.jsonl").to_str().unwrap()], &TapeSettings::default());
        let instance = || Instance::new(&program, Settings::default()).unwrap();
        let (read, loaded) = (instance().run(tape().unwrap()), instance().run_loaded(&tape().unwrap().load().unwrap()));
        let [read, loaded] = [read, loaded].map(|result| serde_json::to_value(result.unwrap()).unwrap());
        assert_eq!((read["sessions"].as_array().unwrap().len(), &read), (3, &loaded), "{flags}");
    }
}

#[test]
fn bad_ticks_and_settings_are_refused() {
    let (program, mut settings) = (kestrelc::compile(PLAN).unwrap(), Settings::default());
    let mut instance = Instance::new(&program, settings.clone()).unwrap();
    let minute = open() + Duration::minutes(1);
    assert!(instance.tick(minute, &[bar(0)]).unwrap_err().to_string().contains("above zero"));
    instance.tick(minute, &[bar(50)]).unwrap();
    assert!(instance.tick(minute, &[bar(50)]).unwrap_err().to_string().contains("not later"));
    settings.tick_size = Some(Price::ZERO);
    assert!(Instance::new(&program, settings).err().unwrap().to_string().contains("tick_size"));
}

#[test]
fn text_gives_a_program_or_its_diagnostics() {
    let error = kestrelc::compile("USING XYZ\nPLAN a budget 1R WHEN spto > 1 DO buy 1 STOP -1%").unwrap_err();
    let [found] = error.diagnostics() else { panic!("{error}") };
    assert_eq!((found.code, found.line, found.column), ("E0201", 2, 23));
    assert_eq!(kestrelc::compile("USING XYZ PLAN a budget 1R DO buy 1").unwrap().warnings()[0].code, "W0401");
    assert!(kestrelc::compile_with(PLAN, &[("fast", "2")]).unwrap_err().to_string().contains("fast"));
    assert_eq!(kestrelc::format("using xyz").unwrap(), "USING XYZ\n");
}

#[test]
fn a_malformed_option_symbol_is_not_taken_for_a_ticker() {
    let mut instance = Instance::new(&kestrelc::compile(PLAN).unwrap(), Settings::default()).unwrap();
    let mut quote = |symbol| instance.tick(open(), &[Event::quote(symbol, Price::whole(1), Price::whole(2))]);
    assert!(quote("XYZ240304C510").unwrap_err().to_string().contains("its strike is not 8 digits"));
    assert!(quote("XYZ20240304C00510000").unwrap_err().to_string().contains("its date has 8 digits"));
    quote("O:XYZ240304C00510000").unwrap();
}

#[test]
fn a_name_like_a_date_is_refused_only_before_an_author() {
    struct Silent;
    impl Author for Silent {
        fn wake(&mut self, _: &Frame) -> Result<Answer, NoAnswer> {
            Ok(Answer::default())
        }
    }
    let program = kestrelc::compile(&PLAN.replace("PLAN a", "PLAN cpi-2024-03-12")).unwrap();
    assert!(Instance::new(&program, Settings::default()).is_ok());
    let error = Instance::with_author(&program, Settings::default(), Silent).err().unwrap().to_string();
    assert!(error.starts_with("error[E0215]: a plan's name looks like a date"), "{error}");
}

#[test]
fn splits_and_dividends_in_ticks_give_the_result_of_a_tape() {
    let rows = "2024-03-04,90,90,90,90,70,,\n2024-03-05,90,90,90,90,70,,\n2024-03-06,44,44,44,44,70,2,1\n";
    let plan = "USING XYZ PLAN a budget 1R DO buy 10";
    let visit = Visit::new().file("a.kst", plan);
    visit.write("XYZ.csv", format!("date,open,high,low,close,volume,split,dividend\n{rows}"));
    let mut instance = Instance::new(&kestrelc::compile(plan).unwrap(), Settings::default()).unwrap();
    let mut tick = |time: &str, events: &[Event]| instance.tick(format!("2024-03-{time}:00Z").parse().unwrap(), events);
    let day = |price| Event::bar("XYZ", Duration::minutes(24 * 60), [Price::whole(price); 4], Quantity::whole(70));
    tick("04T21:00", &[day(90)]).unwrap();
    tick("05T21:00", &[day(90)]).unwrap();
    let split = |ratio: &str| Event::split("XYZ", ratio.parse().unwrap());
    assert!(tick("06T14:30", &[split("0")]).unwrap_err().to_string().contains("from 0.0001 to 10000"));
    assert!(tick("06T14:30", &[Event::dividend("XYZ", Price::ZERO)]).unwrap_err().to_string().contains("above zero"));
    tick("06T14:30", &[Event::dividend("XYZ", Price::whole(1)), split("2")]).unwrap();
    tick("06T21:00", &[day(44)]).unwrap();
    let result = instance.finish().unwrap();
    assert_eq!((result.pnl, result.dividends), (Money::ZERO, Money::whole(20)));
    assert_eq!(serde_json::to_value(result).unwrap(), visit.run("run a.kst XYZ.csv --json").exits(0).json());
}
