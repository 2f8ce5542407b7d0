"""Closing, copying and pickling a Toolchain, and using it while the interpreter ends."""

import copy
import json
import multiprocessing
import pickle
import sys
from operator import methodcaller

import pytest
from harness import LIBLLVM, PYTHON_PATH, link, python, result, script, wait_until, workers

pytestmark = pytest.mark.unsanitized


def output_of(code):
    done = python(code, env={"MALLOC_PERTURB_": 85})  # so that a use of freed memory shows
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.split()


def test_a_toolchain_says_what_it_is_and_closes(libcaps):
    named = result("get", "gfx942", "HasMFMA")["toolchain"]
    with libcaps.Toolchain(cache=False) as toolchain:
        assert (toolchain.path, toolchain.version) == (named["path"], named["version"])
        assert repr(toolchain) == f"libcaps.Toolchain({named['path']!r}, cache=False)"
        assert toolchain.caps("gfx942") and workers()
    wait_until(lambda: not workers(), seconds=5)
    toolchain.close()
    assert repr(toolchain) == "<libcaps.Toolchain, closed>"
    for closed in (toolchain, copy.copy(toolchain), object.__new__(libcaps.Toolchain)):
        for use in (methodcaller("caps", "gfx942"), methodcaller("audit"), pickle.dumps):
            with pytest.raises(libcaps.BadInput, match="closed"):
                use(closed)


ASK = """
import atexit, copy, gc, os, threading, time
def ask(toolchain):
    return toolchain.get("gfx942", "HasMFMA"), toolchain.try_assemble("s_mov_b32 s102, 0", "gfx942")
def show(toolchain, write=os.write, ask=ask):
    write(1, b"right " if ask(toolchain) == (1, False) else b"wrong ")
class User:
    def __del__(self, show=show):
        show(self.toolchain)
"""

USES = {
    "copy": "show(copy.copy(libcaps.Toolchain()))",
    "deepcopy": "show(copy.deepcopy([libcaps.Toolchain()])[0])",
    "copy of a closed one": "t = libcaps.Toolchain(); c = copy.copy(t); t.close(); show(c)",
    "init again": "t = libcaps.Toolchain(); ask(t); t.__init__('llvm-mc-22'); show(t)",
    "init that fails": """
t = libcaps.Toolchain()
try: t.__init__("/no/such/clang")
except libcaps.NoAnswer: show(t)""",
    "atexit": "atexit.register(lambda: show(t)); t = libcaps.Toolchain(); ask(t)",
    "atexit with the functions": """
atexit.register(lambda: libcaps.tryAssemble("s_nop 1", "gfx942") and print("right"))
libcaps.tryAssemble("s_nop 0", "gfx942")""",
    "finalizer in a cycle": """
t = libcaps.Toolchain(); u = User(); u.toolchain, u.cycle = t, u; del t, u; gc.collect()""",
    "finalizer at exit": "t = libcaps.Toolchain(); u = User(); u.toolchain, u.cycle = t, u",
    "finalizer in the module": "libcaps.u = User(); libcaps.u.toolchain = libcaps.Toolchain()",
    "finalizer in the last collection": """
t = libcaps.Toolchain(); os.u = User(); os.u.toolchain = t""",
    "finalizer with a snapshot that is gone": """
libcaps.Toolchain().check("s.json", "gfx942", update=True)
t = libcaps.Toolchain(snapshot="s.json"); os.remove("s.json")
class Reader:
    def __del__(self, t=t, write=os.write): t.get("gfx942", "HasMFMA") and write(1, b"right")
reader = Reader()""",
    "daemon threads at exit": """
t = libcaps.Toolchain()
def work(number):
    while t.try_assemble(f"s_mov_b32 s0, {(number := number + 4)}", "gfx942"):
        t.show("gfx942"), libcaps.devices("/usr")
    print("wrong")
show(t)
for number in range(4): threading.Thread(target=work, args=[number], daemon=True).start()
time.sleep(0.1)""",
    "smallest thread stack": """
threading.stack_size(32768)
threading.Thread(target=lambda: show(libcaps.Toolchain())).start()""",
    "fork and close": """
t = libcaps.Toolchain(cache=False); ask(t)
if os.fork() == 0: t.close()
else: assert os.wait()[1] == 0 and t.try_assemble("s_nop 7", "gfx942"); show(t)""",
    "reload": """
import importlib
t = libcaps.Toolchain()
for module in (libcaps._native, libcaps._opened, libcaps._toolchain): importlib.reload(module)
show(libcaps._toolchain.Toolchain())""",
}


@pytest.mark.parametrize("use", USES)
def test_it_answers_as_usual(use):
    assert output_of(ASK + USES[use]) == ["right"]


@pytest.mark.parametrize("ending", ["t.close()", "t.__init__()"])
def test_a_call_on_another_thread_outlasts_its_toolchain(ending, tmp_path):
    wait = f"touch {tmp_path}/asked; until [ -e {tmp_path}/ended ]; do sleep 0.01; done"
    slow = script(tmp_path / "llvm-mc", f'{wait}; exec llvm-mc-22 "$@"')
    code = f"""
t = libcaps.Toolchain({slow!r})
threading.Thread(target=lambda: print(t.get("gfx942", "HasMFMA"))).start()
while not os.path.exists("asked"): time.sleep(0.01)
{ending}
open("ended", "w").close()"""
    assert output_of(ASK + code) == ["1"]


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_a_pool_answers_from_the_toolchain_that_it_was_sent(method, libcaps, tmp_path, monkeypatch):
    link(tmp_path / "here/llvm", LIBLLVM[19])
    (tmp_path / "s.json").write_text(json.dumps(libcaps.Toolchain().snapshot("gfx90a")))
    toolchains = [
        libcaps.Toolchain(),
        libcaps.Toolchain("here/llvm", cache=False),
        libcaps.Toolchain(snapshot="s.json"),
        libcaps.Toolchain("ccache clang-19"),
    ]
    expected = [toolchain.show("gfx90a") for toolchain in toolchains]
    expected[2]["toolchain"]["path"] = str(tmp_path / "s.json")

    # In the children, the default and the relative path both lead to another toolchain.
    link(tmp_path / "tmp/here/llvm", LIBLLVM[15])
    monkeypatch.chdir("tmp")
    monkeypatch.setenv("CAPS_TOOLCHAIN", LIBLLVM[15])
    assert str(PYTHON_PATH) in sys.path  # spawn passes it on
    with multiprocessing.get_context(method).Pool(2) as pool:
        assert pool.map(methodcaller("show", "gfx90a"), toolchains) == expected
        assert pool.apply(methodcaller("call", "Status"), toolchains[1:2])["cache"] is None

        (tmp_path / "s.json").write_text(json.dumps(toolchains[1].snapshot("gfx90a")))
        with pytest.raises(libcaps.NoAnswer, match="its files have changed") as caught:
            pool.apply_async(methodcaller("show", "gfx90a"), toolchains[2:3]).get(30)
        assert caught.value.status == "ToolchainChanged"


def test_a_pickle_never_answers_from_replaced_files(libcaps, patchable):
    pickled = pickle.dumps(libcaps.Toolchain(patchable.library))
    assert pickle.loads(pickled).get("gfx942", "HasSMulHi") == 1
    patchable.set_has_smulhi(0)
    received = pickle.loads(pickled)
    assert received.path == str(patchable.library) and not received.is_current()
    with pytest.raises(libcaps.NoAnswer, match="its files have changed"):
        received.get("gfx942", "HasSMulHi")


def test_a_pool_does_not_start_a_worker_for_each_task(libcaps):
    pickled = pickle.dumps(libcaps.Toolchain(cache=False))
    seen = set()
    for number in range(3):
        with pickle.loads(pickled) as received:
            assert received.try_assemble(f"s_nop {number}", "gfx942")
            seen.update(workers())
    assert len(seen) == 1
    libcaps._opened._received.clear()
