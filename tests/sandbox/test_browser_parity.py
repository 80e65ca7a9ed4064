"""The Worker gives the server's bytes, in a browser with another time zone and language."""

import gzip

import pytest

from apps.sandbox.child import ASSETS
from apps.sandbox.work import Program
from tests.sandbox.running import ADDER, SUM, chunk_of, mapped, numbers, value_of

# Sends a Worker its messages, and gives all that it says up to the last result.
DRIVER = """async ({script, messages, results}) => {
  const worker = new Worker(URL.createObjectURL(new Blob([script])));
  const {port1, port2} = new MessageChannel();
  worker.postMessage(null, [port2]);
  for (const message of messages) {
    for (const file of message.sideFiles ?? []) file.bytes = new Uint8Array(file.bytes).buffer;
    port1.postMessage(message);
  }
  const heard = [];
  await new Promise((resolve) => port1.onmessage = ({data}) => {
    heard.push({...data, output: data.output && new TextDecoder().decode(data.output)});
    if (data.type !== "progress" && --results === 0) resolve();
  });
  worker.terminate();
  return heard;
}"""

DATES = {
    "new Date(2020, 0, 2, 3).getTime()": 1577934000000,
    "Date.parse('2020-01-02T03:00')": 1577934000000,
    "+new Date('2020-01-02 03:00:00')": 1577934000000,
    "+new Date('Jan 2, 2020 3:00 AM')": 1577934000000,
    "+new Date('1/2/2020')": 1577923200000,
    "+new Date('2020-01-02')": 1577923200000,
    "+new Date('2020-01-02T04:00+01:00')": 1577934000000,
    "+new Date('02 Jan 2020 04:00:00 +0100')": 1577934000000,
    "+new Date('Thu, 02 Jan 2020 03:00:00 GMT')": 1577934000000,
    "+new Date('at 2020-01-02T03:00'.match(/2.*/))": 1577934000000,
    "+new (class extends Date {})(2020, 0, 2, 3)": 1577934000000,
    "+new Date(new Date(5))": 5,
    "String(new Date('nonsense'))": "Invalid Date",
    "new Date(0).setHours(3)": 10800000,
    "[new Date(0).getHours(), new Date(0).getDay(), new Date(0).getTimezoneOffset()]": [0, 4, 0],
    "String(new Date(0))": "Thu Jan 01 1970 00:00:00 GMT+0000 (Coordinated Universal Time)",
    "new Date(-1).toLocaleDateString()": "12/31/1969",
    "new Date(-1).toLocaleDateString('en-US', {timeZone: 'Asia/Tokyo'})": "1/1/1970",
    "new Intl.DateTimeFormat().resolvedOptions().timeZone": "UTC",
    "Intl.NumberFormat('zz').format(1234.5) + (1234.5).toLocaleString()": "1,234.51,234.5",
    "(1234.5).toLocaleString('de')": "1.234,5",
    "['z', 'ä'].sort((a, b) => a.localeCompare(b))": ["ä", "z"],
}


@pytest.fixture(scope="module")
def talk(browser):
    page = browser.new_page(timezone_id="Asia/Kathmandu", locale="sv-SE")
    assert page.evaluate("new Date(1e12).getTimezoneOffset()") == -345

    def talk(program, *messages, results=1):
        files = [{"name": name, "bytes": list(data)} for name, data in program.side_files.items()]
        load = {"type": "load", "program": program.as_json(), "sideFiles": files}
        script = (ASSETS / "job-worker.js").read_text()
        return page.evaluate(DRIVER, {"script": script, "messages": [load, *messages], "results": results})

    return talk


def request(chunk, id=1):
    piece, packed = chunk
    text = gzip.decompress(packed).decode()
    return {
        "type": "map",
        "id": id,
        "piece": piece.as_json(),
        "start": 0,
        "stop": piece.records,
        "chunk": text,
    }


def test_the_server_sees_utc_and_one_locale():
    assert value_of(f"[{', '.join(DATES)}]") == list(DATES.values())


@pytest.mark.parametrize(
    ("program", "chunk"),
    [
        (Program(f"function map(_, emit) {{ emit(0, [{', '.join(DATES)}]); }}"), numbers(1)),
        (
            Program("function map(n, emit) { emit(n % 999, Math.random()); }" + SUM, seed=7, parts=3),
            numbers(300_000),
        ),
        (Program("function map(line, emit) { emit([line[0]], {line}); }"), chunk_of(["\ufeffa", "😀", "\0"])),
        (
            Program(
                "function map(row, emit, c) { c.count('n'); emit(row.a.match(/x/)[0], row); }", skip_bad=1
            ),
            chunk_of(['["x","\\n"]', '["y",""]', '["x","z"]'], "csv", ["a", "b"]),
        ),
        (
            Program(
                "async function setup(c) { wasm = (await WebAssembly.instantiate(c.bytes('w'))).instance; }"
                "function map(n, emit, c) { emit(c.text('t'), wasm.exports.add(n, 1)); } reduce = String",
                side_files={"w": ADDER, "t": "é".encode()},
            ),
            numbers(3),
        ),
        (
            Program("function map(_, emit) { emit(0, [typeof Worker, typeof setTimeout]); }"),
            numbers(1),
        ),
    ],
    ids=["dates", "random", "odd text", "skipping", "side files", "globals"],
)
def test_a_worker_gives_the_same_bytes_as_the_server(talk, program, chunk):
    result = talk(program, request(chunk))[-1]
    assert result.get("message") is None
    assert result["output"].encode() == mapped(program, chunk).output


def test_a_worker_rests_in_proportion_to_its_work(talk):
    program = Program("function map() { for (const end = Date.now() + 10; Date.now() < end;); }")
    *progress, result = talk(program, {"type": "effort", "effort": 0.25}, request(numbers(15)))
    assert result["type"] == "mapped"
    assert len({each["records"] for each in progress}) >= 3
    assert sum(each["busyMs"] for each in progress) >= 130
    assert all(each["restMs"] == pytest.approx(3 * each["busyMs"]) for each in progress)


def test_a_worker_goes_on_after_a_failure(talk):
    program = Program("function map(n) {\n  if (n === 0) throw new Error('no');\n}")
    heard = talk(program, request(numbers(1), 1), request(numbers(1, first=1), 2), results=2)
    results = [each for each in heard if each["type"] != "progress"]
    assert [(each["id"], each["type"]) for each in results] == [(1, "failed"), (2, "mapped")]
    assert "at line 2 of the job" in results[0]["message"]


def test_a_worker_does_not_lose_a_late_emit_in_silence(talk):
    program = Program("function map(n, emit) { (async () => { await 0; await 0; emit(n, 1); })(); }")
    assert "after map had returned" in talk(program, request(numbers(1)))[-1]["message"]
