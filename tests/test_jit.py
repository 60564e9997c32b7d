import os
import subprocess
import sys

PROGRAM = """
import sys
import numpy as np
from rheotrap.jit import kernels

@kernels()
def doubled(x):
    out = np.empty(len(x))
    for i in range(len(x)):
        out[i] = 2 * x[i]
    return out

print("ready", flush=True)
input()
assert doubled(np.arange(3.0)).tolist() == [0, 2, 4]
print(len(doubled.stats.cache_misses), "numba.np.linalg" in sys.modules)
"""


def test_of_two_processes_one_compiles_and_the_other_loads_without_the_compiler(tmp_path):
    (program := tmp_path / "program.py").write_text(PROGRAM)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    both = [subprocess.Popen([sys.executable, program], env=environment, **pipes) for _ in range(2)]
    assert [process.stdout.readline() for process in both] == ["ready\n"] * 2
    for process in both:
        print(file=process.stdin, flush=True)
    assert sorted(process.communicate()[0] for process in both) == ["0 False\n", "1 True\n"]
