// Opens the pages that kestrelc writes, from files and offline.
const assert = require("node:assert/strict");
const { execFileSync } = require("node:child_process");
const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");
const { after, test } = require("node:test");
const { pathToFileURL } = require("node:url");
const { chromium } = require("playwright-core");

const MARKUP = "</script><img src=x onerror=alert(1)><!--";
const SYMBOL = "<I>A&B</I>";
const DOCUMENT = `USING SPY
PARAM risked = 1%
PARAM target = 1%
PLAN once budget 1R
  DO buy 10
  STOP -risked
  TP +target
`;

const folder = fs.mkdtempSync(path.join(os.tmpdir(), "kestrel-report-"));
const browser = chromium.launch({ executablePath: process.env.CHROMIUM, args: ["--disable-gpu", "--disable-quic"] });
after(async () => {
  await (await browser).close();
  fs.rmSync(folder, { recursive: true });
});
kestrelc("tape synth --seed 1 --symbol SPY -o one.csv");
kestrelc("tape synth --seed 2 --symbol SPY -o two.csv");

test("a run's page shows markup as text, in light and dark", async () => {
  write("a.kst", `# ${MARKUP}\nUSING "${SYMBOL}"\nPLAN once budget 1R\n  DO buy 10\n  STOP -1%\n`);
  write("marked.csv", fs.readFileSync(path.join(folder, "one.csv"), "utf8").replaceAll("SPY", SYMBOL));
  const result = JSON.parse(kestrelc("run a.kst marked.csv --json --html page.html"));
  await visit(async (page) => {
    assert.ok((await page.innerText("pre")).includes(MARKUP));
    assert.equal(await page.getByLabel("Symbol").inputValue(), SYMBOL);
    assert.ok((await page.locator("section", { hasText: "Round trip" }).innerText()).includes(SYMBOL));
    assert.equal(await page.locator("img, i").count(), 0);
    assert.ok((await page.innerText("body")).includes(result.instance_run_id));
    const light = await page.evaluate(() => document.querySelector("canvas")?.toDataURL());
    await page.emulateMedia({ colorScheme: "dark" });
    await page.waitForFunction((before) => document.querySelector("canvas")?.toDataURL() !== before, light);
  });
});

test("the charts zoom together", async () => {
  write("a.kst", DOCUMENT);
  kestrelc("run a.kst one.csv --html page.html");
  await visit(async (page) => {
    const charts = await page.locator("canvas").all();
    const pictures = () =>
      Promise.all(
        charts.map((chart) => chart.evaluate((/** @type {HTMLCanvasElement} */ canvas) => canvas.toDataURL())),
      );
    const whole = await pictures();
    assert.equal(whole.length, 4);
    const box = await page.locator(".surface").first().boundingBox();
    assert.ok(box);
    await page.mouse.move(box.x + 100, box.y + 50);
    await page.mouse.down();
    await page.mouse.move(box.x + 300, box.y + 50, { steps: 3 });
    await page.mouse.up();
    assert.deepEqual(
      (await pictures()).map((picture, place) => picture === whole[place]),
      [false, false, false, false],
    );
    await page.mouse.dblclick(box.x + 100, box.y + 50);
    assert.deepEqual(
      (await pictures()).map((picture, place) => picture === whole[place]),
      [true, true, true, true],
    );
  });
});

test("the cursor reads every chart, a date zooms to its day, and the charts follow the page's width", async () => {
  write("a.kst", DOCUMENT);
  kestrelc("run a.kst one.csv --html page.html");
  await visit(async (page) => {
    const day = page.locator("section", { hasText: "Session id" }).getByRole("button").nth(2);
    await day.click();
    await page
      .locator(".surface")
      .first()
      .hover({ position: { x: 50, y: 50 } });
    const times = await page.locator(".legend div:first-child b").allInnerTexts();
    assert.deepEqual(times, Array(4).fill(times[0]));
    assert.ok(times[0].startsWith(await day.innerText()));
    assert.match(await page.locator(".legend").nth(1).innerText(), /This run\s*-?\$[\d,]+\.\d\d/);
    await page.mouse.move(0, 0);
    assert.deepEqual(new Set(await page.locator(".legend b").allInnerTexts()), new Set(["–"]));
    await page.setViewportSize({ width: 390, height: 800 });
    await page.waitForFunction(() =>
      Array.from(document.querySelectorAll("canvas")).every((canvas) => canvas.width < 390),
    );
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 390);
  });
});

test("a run over years shows its months, its holdings, a split and dividends, and fits a phone", async () => {
  write("a.kst", "USING SPY PLAN once budget 1R DO buy 100");
  kestrelc("tape synth --seed 1 --symbol SPY --bar 1d --sessions 600 --split-every 400 --dividend-every 60 -o y.csv");
  const result = JSON.parse(kestrelc("run a.kst y.csv --r-usd 50000 --json --html page.html"));
  await visit(async (page) => {
    const months = new Set(result.sessions.map((/** @type {{date: string}} */ day) => day.date.slice(0, 7)));
    assert.equal(await page.locator(".month").count(), months.size);
    const beside = await page.locator("section", { hasText: "Deepest fall" }).innerText();
    for (const { cagr } of [result.stats, result.baseline]) assert.ok(beside.includes(`${(100 * cagr).toFixed(2)}%`));
    assert.match(await page.locator(".strip").evaluate((strip) => strip.style.backgroundImage), /gradient/);
    assert.match(await page.locator(".legend").first().innerText(), /Dividend[^]*Split/);
    await page.setViewportSize({ width: 390, height: 800 });
    await page.waitForFunction(() => document.documentElement.scrollWidth === 390);
  });
});

test("a run without a Session says so", async () => {
  write("a.kst", DOCUMENT);
  kestrelc("run a.kst one.csv --from 2030-01-01 --html page.html");
  await visit(async (page) => assert.match(await page.innerText("header"), /no event of the tape falls in a session/));
});

test("a grid's page has a tile and a box for each cell, the holdout and every id", async () => {
  write("<img src=x>.kst", `${DOCUMENT}GRADE all SWEEP risked 0.2%, 0.4%, 0.8% SWEEP target 0.5%, 1%`);
  const grid = JSON.parse(
    kestrelc("grade --tape one.csv --tape two.csv --holdout 40% --json --html page.html", "<img src=x>.kst"),
  );
  await visit(async (page) => {
    assert.equal(await page.innerText("h1"), "<img src=x>.kst");
    assert.equal(await page.locator("img").count(), 0);
    await page.getByLabel("Measure").selectOption("Max drawdown");
    assert.equal(await page.locator(".tile").count(), 6);
    assert.equal(await page.locator(".tile.winner").count(), 1);
    assert.equal(await page.locator(".box").count(), 6 + 2);
    const text = await page.innerText("body");
    assert.match(text, /ranked first of 6 variants/);
    for (const cell of grid.cells) for (const run of cell.runs) assert.ok(text.includes(run.instance_run_id));
  });
});

test("a grid's weekdays keep their order, and its page fits a phone", async () => {
  write("a.kst", `${DOCUMENT}GRADE all BY weekday SWEEP target 0.5%, 1% SWEEP risked 0.01%..0.7% step 0.01%`);
  kestrelc("grade a.kst --tape one.csv --html page.html");
  await visit(async (page) => {
    await page.setViewportSize({ width: 390, height: 800 });
    const days = await page.locator("section", { hasText: "P&L by group" }).locator("td:first-child").allInnerTexts();
    assert.deepEqual(
      days,
      ["mon", "tue", "wed", "thu", "fri"].map((day) => `weekday ${day}`),
    );
    assert.match(await page.innerText("body"), /30 of the 70 values of risked/);
    assert.equal(await page.locator(".tile").count(), 2 * 30);
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 390);
  });
});

test("a run's headline is as large in colour as without, and option fills are drawn", async () => {
  write("a.kst", "USING SPY 7dte PLAN call budget 1R DO buy 1 ATM C EXIT T-30");
  kestrelc("tape synth --seed 1 --symbol SPY --sessions 1 --options --strikes 2 -o chain.jsonl");
  kestrelc("run a.kst chain.jsonl --html page.html");
  await visit(async (page) => {
    const sizes = await page
      .locator(".figure b, .figure b span")
      .evaluateAll((all) => all.map((one) => one.computedStyleMap().get("font-size")?.toString()));
    assert.equal(new Set(sizes).size, 1);
    const drawn = await page.evaluate(() => document.querySelector("canvas")?.toDataURL());
    await page.getByText("Option bought").click();
    await page.waitForFunction((before) => document.querySelector("canvas")?.toDataURL() !== before, drawn);
  });
});

/** Fails on anything in the console, and on any request. @param {(page: import("playwright-core").Page) => Promise<void>} look */
async function visit(look) {
  const page = await (await browser).newPage({ offline: true, colorScheme: "light" });
  const address = pathToFileURL(path.join(folder, "page.html")).href;
  /** @type {string[]} */
  const faults = [];
  page.on("console", (message) => faults.push(message.text()));
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("request", (request) => request.url() === address || faults.push(request.url()));
  await page.goto(address);
  // Charts are drawn in the first frame after they enter the page.
  await page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))");
  assert.deepEqual(faults, []);
  await look(page);
  assert.deepEqual(faults, []);
}

/** @param {string} line @param {string[]} more */
function kestrelc(line, ...more) {
  return execFileSync(process.env.KESTRELC ?? "kestrelc", [...line.split(" "), ...more], {
    cwd: folder,
    encoding: "utf8",
  });
}

/** @param {string} name @param {string} text */
function write(name, text) {
  fs.writeFileSync(path.join(folder, name), text);
}
