"""Job code reaches nothing outside its own globals, and no child outlives its parent."""

import subprocess
import sys

import psutil
import pytest

from apps.sandbox import child
from apps.sandbox.outputs import summarize
from apps.sandbox.pool import warm_sandbox
from apps.sandbox.work import JobError, Program
from tests.sandbox.running import SUM, answer, chunk_of, mapped, value_of
from tests.stack import wait_for

CHUNK = chunk_of(["a", "b", "a"])
COUNT = Program("function map(line, emit) { emit(line.trim(), 1); }" + SUM, key="count")


def test_a_job_has_no_host_apis():
    names = "Deno process require fetch WebSocket Worker setTimeout queueMicrotask localStorage openRealm"
    assert value_of(f"'{names}'.split(' ').filter((name) => name in globalThis)") == []


def test_everything_that_a_job_can_get_hold_of_belongs_to_its_own_context():
    code = """
        const held = [globalThis, this];
        try { Error.prepareStackTrace = (error, frames) => held.push(frames); } catch {}
        function map(record, emit, context) {
          held.push(emit, context, context.bytes("side"), map.caller, new Error().stack);
          for (const call of [() => context.text("side"), () => emit.caller, () => Function("")]) {
            try { call(); } catch (error) { held.push(error); }
          }
          // Each level of a full stack asks the host for a side file, so one of them overflows inside it.
          (function deeper() {
            try { deeper(); } catch (error) { held.push(error); }
            if (held.length < 3000) try { context.text("side"); } catch (error) { held.push(error); }
          })();
          const seen = new Set(), foreign = [];
          for (const thing of held) {
            if (Object(thing) !== thing || seen.has(thing)) continue;
            seen.add(thing);
            const prototype = Object.getPrototypeOf(thing);
            if (prototype === null && thing !== Object.prototype && Object.hasOwn(thing, "isPrototypeOf")) {
              foreign.push(thing);
            }
            held.push(prototype);
            for (const name of Reflect.ownKeys(thing)) {
              const { value, get, set } = Object.getOwnPropertyDescriptor(thing, name);
              held.push(value, get, set);
            }
          }
          emit(foreign.length, seen.size);
        }"""
    [(foreign, seen)] = answer(code, side_files={"side": b"\xff"})
    assert foreign == 0
    assert seen > 500


def test_the_child_itself_has_no_permissions(tmp_path, monkeypatch):
    secret = tmp_path / "secret"
    secret.write_text("secret")
    (tmp_path / "realm.js").write_text("")
    (tmp_path / "sandbox.js").write_text(f"""
        const kinds = ["read", "write", "net", "env", "run", "ffi", "sys", "import"];
        const granted = kinds.filter((name) => Deno.permissions.querySync({{name}}).state === "granted");
        try {{ granted.push(Deno.readTextFileSync({str(secret)!r})); }}
        catch (error) {{ granted.push(error.name); }}
        try {{ granted.push(Function("return 'eval'")()); }} catch (error) {{ granted.push(error.name); }}
        console.error(granted.join());
        Deno.stdin.readSync(new Uint8Array(1));""")
    monkeypatch.setattr(child, "ASSETS", tmp_path)
    stand_in = child.Child()
    with pytest.raises(child.ChildDied, match=r"status 0\. NotCapable,EvalError$"):
        stand_in.drop("")
    stand_in.close()


@pytest.mark.parametrize(
    "mischief",
    [
        "String.prototype.trim = () => 'changed';",
        "JSON.stringify = () => '{}';",
        "JSON.stringify = () => ({toString() { throw this; }});",
        "Object.prototype.toJSON = () => ({counters: {n: 'x'}, skipped: [{}], timings: 1});",
        "Array.prototype.push = () => { throw {}; };",
        "Promise.reject(new Error('never handled'));",
        "new FinalizationRegistry(() => { for (;;); }).register({}, 0);",
        "console.log('\\0\\0\\0\\2\\0\\0\\0\\0{}');",
    ],
)
def test_a_job_cannot_alter_those_that_share_its_chunk(mischief):
    expected = mapped(COUNT, CHUNK).output
    meddler = Program(f"function map(line, emit) {{ {mischief} emit(line, 1); }}")
    own, other = warm_sandbox().map(*CHUNK, [(meddler, 0, 3), (COUNT, 0, 3)])
    assert other.output == expected
    assert isinstance(own, JobError) or summarize(own.output)


def test_a_looping_child_dies_with_its_parent():
    script = """
from apps.sandbox.pool import warm_sandbox
from apps.sandbox.work import Piece, Program

def work(run):
    print(run.child.pid, flush=True)
    run.map(Piece("range", "", None, 1, 0, 1), b"", 0, 1)

warm_sandbox().run(Program("function map() { for (;;); }"), work, careful=True)
"""
    environment = {"BARNRAISE_RECORD_SECONDS": "120"}
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE, env=environment) as parent:
        deno = psutil.Process(int(parent.stdout.readline()))
        family = [deno, *deno.children()]
        idle = deno.cpu_times().user
        wait_for(lambda: deno.cpu_times().user > idle + 0.05, "the loop")
        parent.kill()

    def gone(process):
        try:
            return process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    wait_for(lambda: all(map(gone, family)), "the child's end")
